# A program that links the sanitized library would have to be sanitized too.
if(NOT KMATTER_SANITIZE)
  km_pytest(install)
endif()
