/* kmatter plot: checks the flags' names, and hands over to the Python package. */
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli.h"

static const char help[] =
    "Usage: kmatter plot FILE [-o PICTURE] [--kind KIND] [options]\n"
    "\n"
    "Draws a job's JSON result, or a PSCF field file. Needs Python with matplotlib.\n"
    "\n"
    "  -o, --output PICTURE       a .png, .svg or .pdf (default: FILE's name with .png)\n"
    "  --kind KIND|all            which picture (default: the first that --list shows)\n"
    "  --list                     print the kinds that FILE gives, with their options\n"
    "  --title TEXT               above the picture\n"
    "  --dpi N                    dots per inch (default 300)\n"
    "  --unit NAME                of a polymer's lengths, for the axes' labels\n"
    "  --monomer M                only this one, by letter or number\n"
    "  --repeat N                 cells along each edge\n"
    "  --height H                 where a map cuts the cell, as a fraction of edge c\n"
    "  --level V                  the density at a surface\n"
    "  --azimuth A, --elevation E the view of a surface, in degrees\n"
    "  --points                   mark a diagram's boundaries where they were computed\n"
    "  --window LOW:HIGH          of energies, in eV from the Fermi level; or of peaks, in q\n"
    "  --dos FILE                 a result whose density of states goes beside the bands\n"
    "  --phase NAME|ID            of a texture (default: the one with the most points)\n"
    "  --maximum V                the top of a texture's colour scale\n"
    "  --quiet                    do not print the pictures' names\n"
    "  -h, --help                 print this page\n"
    "\n"
    "KMATTER_PYTHON names the interpreter (default python3).\n"
    "\n"
    "Examples:\n"
    "  kmatter plot diblock.json -o diblock.pdf\n"
    "  kmatter plot gyroid_c.rf --kind surface --repeat 2\n";

static const struct option long_flags[] = {
    {"output", required_argument, NULL, 'o'},
    {"help", no_argument, NULL, 'h'},
    {"kind", required_argument, NULL, FLAG_OWN},
    {"list", no_argument, NULL, FLAG_OWN + 1},
    {"title", required_argument, NULL, FLAG_OWN + 2},
    {"dpi", required_argument, NULL, FLAG_OWN + 3},
    {"unit", required_argument, NULL, FLAG_OWN + 4},
    {"monomer", required_argument, NULL, FLAG_OWN + 5},
    {"repeat", required_argument, NULL, FLAG_OWN + 6},
    {"height", required_argument, NULL, FLAG_OWN + 7},
    {"level", required_argument, NULL, FLAG_OWN + 8},
    {"azimuth", required_argument, NULL, FLAG_OWN + 9},
    {"elevation", required_argument, NULL, FLAG_OWN + 10},
    {"points", no_argument, NULL, FLAG_OWN + 11},
    {"window", required_argument, NULL, FLAG_OWN + 12},
    {"dos", required_argument, NULL, FLAG_OWN + 13},
    {"phase", required_argument, NULL, FLAG_OWN + 14},
    {"maximum", required_argument, NULL, FLAG_OWN + 15},
    {"quiet", no_argument, NULL, FLAG_OWN + 16},
    {0},
};

enum {
  FLAGS = sizeof long_flags / sizeof *long_flags - 1
};

/* Its arguments are the library's path, the input, and each flag's name and value. A build and an
 * installation keep the package beside the library; a wheel's is on Python's own path. The working
 * directory is taken off that path, or a user's json.py would be run. */
static const char script[] =
    "import os, signal, sys\n"
    "signal.signal(signal.SIGTERM, signal.default_int_handler)\n"
    "library, source, *flags = sys.argv[1:]\n"
    "os.environ['KMATTER_LIBRARY'] = library\n"
    "own = os.path.join(os.path.dirname(library), 'kmatter-python')\n"
    "sys.path[:] = [own, *filter(None, sys.path)]\n"
    "try:\n"
    "    from kmatter.plot._command import main\n"
    "    sys.exit(main(source, dict(zip(flags[::2], flags[1::2]))))\n"
    "except ModuleNotFoundError as error:\n"
    "    sys.exit(f'kmatter: {sys.executable} has no module {error.name}; pictures need '\n"
    "             '\"pip install matplotlib scipy scikit-image\", or KMATTER_PYTHON set to a "
    "Python '\n"
    "             'that has them')\n"
    "except KeyboardInterrupt:\n"
    "    sys.exit('kmatter: the picture was cancelled')\n";

/* `values` has each flag's, or NULL where it was not given. Returns only if Python did not start.
 */
static int hand_over(const char *source, const char *const values[FLAGS]) {
  Dl_info library;
  char path[PATH_MAX];
  if (dladdr(km_version(), &library) == 0 || realpath(library.dli_fname, path) == NULL) {
    complain("the library's own file cannot be found; install kmatter again");
    return EXIT_FAILED;
  }
  const char *python = getenv("KMATTER_PYTHON");
  python = python == NULL || *python == '\0' ? "python3" : python;
  const char *words[2 * FLAGS + 6] = {python, "-c", script, path, source};
  int count = 5;
  for (int flag = 0; flag < FLAGS; flag++) {
    if (values[flag] != NULL) {
      words[count++] = long_flags[flag].name;
      words[count++] = values[flag];
    }
  }
  execvp(python, (char *const *)words);
  complain("%s cannot be run (%s); pictures need Python 3.10 or later, on the PATH as python3 or "
           "named by KMATTER_PYTHON",
           python, strerror(errno));
  return EXIT_FAILED;
}

int run_plot(int argc, char **argv) {
  const char *values[FLAGS] = {0};
  for (int code; (code = next_flag(argc, argv, ":o:h", long_flags)) != -1;) {
    if (code == 'h') {
      fputs(help, stdout);
      return EXIT_DONE;
    }
    if (code == FLAG_REFUSED) {
      return EXIT_REFUSED;
    }
    for (int flag = 0; flag < FLAGS; flag++) {
      if (long_flags[flag].val == code) {
        values[flag] = long_flags[flag].has_arg == no_argument ? "" : optarg;
      }
    }
  }
  if (optind == argc) {
    complain("there is nothing to draw; name a JSON result or a field file");
    return EXIT_REFUSED;
  }
  if (optind + 1 < argc) {
    complain("'%s' follows no flag; draw one file at a time, and put -o before the picture's name",
             argv[optind + 1]);
    return EXIT_REFUSED;
  }
  return hand_over(argv[optind], values);
}
