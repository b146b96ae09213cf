/* The checkpoint of a simulation: a heading, the job, the simulation, the simulator's own state and
 * a checksum. One list of fields serves both to write it and to read it. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/hash.h"
#include "jobs/pscf/simulation.h"

/* Raise it with any change to what the transfer functions list, or to the structs among that. */
enum {
  VERSION = 1
};

typedef struct heading {
  char mark[24];
  int64_t version;
  uint64_t identity;
  int64_t command; /* counted from 0 */
} heading;

static const char mark[] = "kmatter checkpoint\n";

/* Bytes go to the stream, or come from it. Its error and end flags tell of any failure. */
typedef struct archive {
  FILE *stream;
  bool is_saving;
} archive;

static void transfer(archive to, void *data, size_t bytes) {
  if (to.is_saving) {
    fwrite(data, 1, bytes, to.stream);
  } else if (fread(data, 1, bytes, to.stream) != bytes) {
    memset(data, 0, bytes);
  }
}

#define TRANSFER(to, object) transfer(to, &(object), sizeof(object))

/* What earlier commands may have changed. */
static void transfer_job(archive to, km_job *job) {
  km_pscf_param *param = &job->param;
  TRANSFER(to, job->first_cell);
  TRANSFER(to, job->cell);
  TRANSFER(to, job->retired);
  TRANSFER(to, job->cleared);
  TRANSFER(to, param->simulator.seed);
  TRANSFER(to, param->simulator.settings);
  for (int row = 0; row < param->simulator.ramp_count; row++) {
    transfer(to, km_job_ramped_value(job, param->simulator.ramp + row), sizeof(double));
  }
  for (int row = 0; row < param->sweep.options.count; row++) {
    double *value = km_pscf_param_value(param, param->sweep.options.parameters[row]);
    if (value != NULL) {
      TRANSFER(to, *value);
    }
  }
}

static void transfer_simulation(archive to, km_simulation *simulation) {
  TRANSFER(to, simulation->progress);
  for (int move = 0; move < simulation->job->param.simulator.move_count; move++) {
    TRANSFER(to, simulation->tallies[move]);
  }
  for (int index = 0; index < simulation->analyzers.count; index++) {
    km_analyzer *analyzer = simulation->analyzers.list + index;
    TRANSFER(to, analyzer->file.length);
    TRANSFER(to, analyzer->file.ending);
    TRANSFER(to, analyzer->averages);
    TRANSFER(to, analyzer->row_sums);
  }
}

static km_status no_memory(const km_job *job) {
  return KM_FAIL(job->context, KM_ERROR_MEMORY, "%s does not fit in memory; free some",
                 job->checkpoint.path);
}

static km_status gather(km_simulation *simulation, km_pool *pool, FILE *stream) {
  km_job *job = simulation->job;
  const archive to = {stream, true};
  heading head = {.version = VERSION, .identity = job->checkpoint.identity};
  memcpy(head.mark, mark, sizeof mark);
  for (const km_pscf_command *command = job->script.first; command != simulation->command;
       command = command->next) {
    head.command++;
  }
  TRANSFER(to, head);
  transfer_job(to, job);
  if (json_dumpf(job->result, stream, JSON_COMPACT) != 0) {
    return no_memory(job);
  }
  transfer_simulation(to, simulation);
  const int64_t bytes = km_fts_state_bytes(job->simulator);
  char *state = NULL;
  KM_HOST_ARRAY(pool, state, bytes);
  KM_TRY(km_fts_export(job->simulator, state));
  transfer(to, state, (size_t)bytes);
  return fflush(stream) == 0 && !ferror(stream) ? KM_OK : no_memory(job);
}

static km_status write_out(km_job *job, const char *data, size_t bytes) {
  const uint64_t checksum = km_hash(KM_HASH_START, data, bytes);
  km_output output;
  KM_TRY(km_output_open(job->context, job->checkpoint.path, KM_REPLACE, &output));
  fwrite(data, 1, bytes, output.stream);
  fwrite(&checksum, sizeof checksum, 1, output.stream);
  const bool is_file = output.temporary[0] != '\0';
  km_status status = KM_OK;
  if (fflush(output.stream) != 0 || (is_file && fsync(fileno(output.stream)) != 0)) {
    status = KM_FAIL(job->context, KM_ERROR_WRITE,
                     "%s: cannot be written (%s); check the folder and the free space",
                     job->checkpoint.path, strerror(errno));
  }
  KM_TRY(km_output_close(&output, status));
  job->checkpoint.exists = is_file;
  job->checkpoint.time = km_seconds();
  return KM_OK;
}

km_status km_checkpoint_save(km_simulation *simulation) {
  km_job *job = simulation->job;
  for (int index = 0; index < simulation->analyzers.count; index++) {
    KM_TRY(km_growing_sync(&simulation->analyzers.list[index].file));
  }
  char *data = NULL;
  size_t bytes = 0;
  FILE *stream = open_memstream(&data, &bytes);
  if (stream == NULL) {
    return no_memory(job);
  }
  km_pool pool = {.context = job->context};
  km_status status = gather(simulation, &pool, stream);
  km_pool_release(&pool);
  if (status == KM_OK) {
    status = write_out(job, data, bytes);
  }
  fclose(stream);
  free(data);
  return status;
}

static km_status damaged(const km_job *job) {
  return KM_FAIL(job->context, KM_ERROR_INPUT,
                 "%s is damaged; restore it, or delete it to start the job again",
                 job->checkpoint.path);
}

km_status km_checkpoint_restore_job(km_job *job) {
  FILE *stream = job->checkpoint.stream;
  transfer_job((archive){stream, false}, job);
  job->has_cell = true;
  json_t *result = json_loadf(stream, JSON_DISABLE_EOF_CHECK, NULL);
  if (result == NULL) {
    return damaged(job);
  }
  json_decref(job->result);
  job->result = result;
  return KM_OK;
}

km_status km_checkpoint_restore_simulation(km_simulation *simulation) {
  km_job *job = simulation->job;
  const archive from = {job->checkpoint.stream, false};
  transfer_simulation(from, simulation);
  const int64_t bytes = job->checkpoint.bytes - ftello(from.stream);
  if (bytes <= 0) {
    return damaged(job);
  }
  char *state = NULL;
  KM_HOST_ARRAY(&job->scratch, state, bytes);
  transfer(from, state, (size_t)bytes);
  return km_fts_import(job->simulator, bytes, state);
}

/* The words of a text, so that its spacing and comments may change. */
static uint64_t hash_words(uint64_t hash, km_text text) {
  text.next = text.data + (strncmp(text.data, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0);
  for (km_word word = km_text_word(&text); word.length > 0; word = km_text_word(&text)) {
    hash = km_hash(hash, word.start, (size_t)word.length);
  }
  return hash;
}

/* A field that the job reads tells it from other jobs, unless the job itself may write that. */
static km_status hash_input(const km_job *job, const char *path, uint64_t *hash) {
  struct stat facts;
  if (path == NULL || stat(path, &facts) != 0 || !S_ISREG(facts.st_mode)) {
    return KM_OK;
  }
  for (const km_pscf_command *command = job->script.first; command != NULL;
       command = command->next) {
    if (command->kind == KM_COMMAND_SWEEP ||
        (command->output != NULL && km_is_same_file(command->output, path))) {
      return KM_OK;
    }
  }
  km_text text;
  const km_status status = km_text_open(job->context, path, &text);
  if (status == KM_OK) {
    *hash = hash_words(*hash, text);
  }
  km_text_close(&text);
  return status;
}

static km_status identify(km_job *job) {
  uint64_t *hash = &job->checkpoint.identity;
  const char *prefix = job->script.output_prefix;
  *hash = km_hash(KM_HASH_START, prefix, strlen(prefix));
  *hash = hash_words(hash_words(*hash, job->param.text), job->script.text);
  for (const km_pscf_command *command = job->script.first; command != NULL;
       command = command->next) {
    if (command->kind == KM_COMMAND_READ_W_BASIS || command->kind == KM_COMMAND_READ_W_RGRID) {
      KM_TRY(hash_input(job, command->inputs[0], hash));
    }
  }
  const char *reference = job->param.simulator.crystal.file;
  char path[PATH_MAX];
  if (reference != NULL) {
    KM_TRY(km_job_format_path(job, path, "%s%s", job->script.input_prefix, reference));
    KM_TRY(hash_input(job, path, hash));
  }
  return KM_OK;
}

static bool has_right_checksum(const km_job_checkpoint *checkpoint) {
  char chunk[BUFSIZ];
  uint64_t hash = KM_HASH_START;
  const archive from = {checkpoint->stream, false};
  for (int64_t left = checkpoint->bytes; left > 0; left -= BUFSIZ) {
    const size_t bytes = left < BUFSIZ ? (size_t)left : BUFSIZ;
    transfer(from, chunk, bytes);
    hash = km_hash(hash, chunk, bytes);
  }
  uint64_t checksum = 0;
  TRANSFER(from, checksum);
  return checksum == hash;
}

/* Leaves the stream after the heading. */
static km_status examine(km_job *job) {
  km_job_checkpoint *checkpoint = &job->checkpoint;
  const bool is_whole = has_right_checksum(checkpoint);
  heading head = {0};
  KM_REQUIRE(job->context,
             fseeko(checkpoint->stream, 0, SEEK_SET) == 0 &&
                 fread(&head, sizeof head, 1, checkpoint->stream) == 1 &&
                 memcmp(head.mark, mark, sizeof mark) == 0,
             "%s is no checkpoint; move it away, or name another file with --checkpoint",
             checkpoint->path);
  KM_REQUIRE(job->context, head.version == VERSION,
             "%s is from another version of kmatter; go on with that version, or delete it to "
             "start the job again",
             checkpoint->path);
  if (!is_whole) {
    return damaged(job);
  }
  KM_REQUIRE(job->context, head.identity == checkpoint->identity,
             "%s is the checkpoint of another job, with other parameters, commands or fields; "
             "delete it, or name another file with --checkpoint",
             checkpoint->path);
  const km_pscf_command *command = job->script.first;
  for (int64_t index = 0; index < head.command && command != NULL; index++) {
    command = command->next;
  }
  if (command == NULL || command->kind != KM_COMMAND_SIMULATE) {
    return damaged(job);
  }
  checkpoint->command = command;
  checkpoint->exists = true;
  return KM_OK;
}

km_status km_job_find_checkpoint(km_job *job) {
  km_job_checkpoint *checkpoint = &job->checkpoint;
  struct stat facts;
  if (checkpoint->path[0] == '\0') {
    return KM_OK;
  }
  checkpoint->time = km_seconds();
  KM_TRY(identify(job));
  if (stat(checkpoint->path, &facts) != 0 || !S_ISREG(facts.st_mode)) {
    return KM_OK;
  }
  checkpoint->bytes = facts.st_size - (int64_t)sizeof(uint64_t);
  checkpoint->stream = fopen(checkpoint->path, "rbe");
  KM_REQUIRE(job->context, checkpoint->stream != NULL, "%s: cannot be read (%s); check the path",
             checkpoint->path, strerror(errno));
  return examine(job);
}

km_status km_job_end_checkpoint(km_job *job, km_status status) {
  km_job_checkpoint *checkpoint = &job->checkpoint;
  if (checkpoint->stream != NULL) {
    fclose(checkpoint->stream);
  }
  if (status == KM_OK && checkpoint->exists && unlink(checkpoint->path) != 0 && errno != ENOENT) {
    return KM_FAIL(job->context, KM_ERROR_WRITE,
                   "the job is done, but %s cannot be deleted (%s); delete it before the next run",
                   checkpoint->path, strerror(errno));
  }
  return status;
}
