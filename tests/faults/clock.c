/* A clock that stands still, so that two runs of a job give the same bytes. The linker's --wrap
 * puts it in the place of the library's. */
double still_seconds(void) __asm__("__wrap_km_seconds");

double still_seconds(void) {
  return 0;
}
