km_sources(batch.c buffer.c checkpoint.c context.c cores.c earlier.c fiber.c file.c input.c job.c
  job_files.c memory.c memory_stream.c number.c output.c plugin.c print.c ranks.c resources.c rows.c
  status.c team.c text.c words.c worker_pool.c)

# The loader starts a library's dependencies from the last to the first, so this one must be linked
# last. CMake puts it there if it comes through an interface, as the others do.
add_library(kmatter_preset SHARED preset.c)
target_link_libraries(kmatter_preset PRIVATE kmatter_internal_headers)
add_library(kmatter_started_first INTERFACE)
target_link_libraries(kmatter_started_first INTERFACE kmatter_preset)
target_sources(kmatter PRIVATE preset_undo.c)
target_link_libraries(kmatter PRIVATE kmatter_internal_headers kmatter_started_first)
set_property(TARGET kmatter APPEND PROPERTY INSTALL_RPATH $ORIGIN)
