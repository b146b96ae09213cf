/* Signals that reach the program while it writes a file. The test follows it with ptrace, as a
 * debugger would, and sends them as a chosen write returns. As a rule each job gets two of
 * the volleys; with KMATTER_FAULTS=all every write gets each of them. */
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "faults/snapshot.h"
#include "pscf/program.h"

static const char folder[] = "out/";

typedef struct volley {
  int first, second; /* the second is sent once the program has caught the first; or 0 */
} volley;

static const volley volleys[] = {
    {SIGINT, 0}, {SIGTERM, 0}, {SIGKILL, 0}, {SIGINT, SIGINT}, {SIGTERM, SIGTERM}};

enum {
  VOLLEYS = sizeof volleys / sizeof *volleys,
  CALL_STOP = SIGTRAP | 0x80
};

static long trace(int request, pid_t process, uintptr_t address, uintptr_t data) {
  return syscall(SYS_ptrace, request, process, address, data);
}

static bool ask_to_be_traced(void) {
  return trace(PTRACE_TRACEME, 0, 0, 0) == 0;
}

/* LeakSanitizer cannot work in a process that is still traced at its end. */
static bool ask_to_be_traced_to_the_end(void) {
  return setenv("LSAN_OPTIONS", "detect_leaks=0", 1) == 0 && ask_to_be_traced();
}

static pid_t start_job(const scenario *job, bool (*before)(void)) {
  char arguments[512];
  snprintf(arguments, sizeof arguments, "%s -t 1 --device %s", job->arguments,
           km_context_device(test_context) == KM_DEVICE_CUDA ? "cuda" : "cpu");
  return start_kmatter_after(before, arguments);
}

/* Runs to the start or the end of the next system call, passing signals on. False at the exit. */
static bool step(pid_t process, struct __ptrace_syscall_info *call) {
  int status = 0;
  for (int pending = 0; !WIFSTOPPED(status) || WSTOPSIG(status) != CALL_STOP;
       pending = WSTOPSIG(status)) {
    assert_int_equal(trace(PTRACE_SYSCALL, process, 0, pending), 0);
    assert_int_equal(waitpid(process, &status, 0), process);
    assert_true(WIFSTOPPED(status));
  }
  assert_true(trace(PTRACE_GET_SYSCALL_INFO, process, sizeof *call, (uintptr_t)call) > 0);
  return call->op != PTRACE_SYSCALL_INFO_ENTRY || call->entry.nr != SYS_exit_group;
}

static bool writes_an_output(pid_t process, const struct __ptrace_syscall_info *call) {
  if (call->op != PTRACE_SYSCALL_INFO_ENTRY || call->entry.nr != SYS_write) {
    return false;
  }
  char link[64];
  char target[512] = "";
  snprintf(link, sizeof link, "/proc/%d/fd/%d", (int)process, (int)call->entry.args[0]);
  return readlink(link, target, sizeof target - 1) > 0 && strstr(target, folder) != NULL;
}

static void fire(pid_t process, int number) {
  assert_int_equal(tgkill(process, process, number), 0);
}

typedef struct traced_run {
  pid_t process;
  int64_t writes; /* that were seen */
  int status;
} traced_run;

/* Runs the job, and fires the volley after write number `chosen`, from 0, if it comes to that. */
static traced_run run_traced(const scenario *job, int64_t chosen, volley signals) {
  const pid_t process =
      start_job(job, chosen == INT64_MAX ? ask_to_be_traced_to_the_end : ask_to_be_traced);
  int status = 0;
  assert_int_equal(waitpid(process, &status, 0), process);
  if (!WIFSTOPPED(status)) {
    skip(); /* this system does not permit ptrace */
  }
  assert_int_equal(trace(PTRACE_SETOPTIONS, process, 0, PTRACE_O_TRACESYSGOOD | PTRACE_O_EXITKILL),
                   0);
  struct __ptrace_syscall_info call = {0};
  int64_t writes = 0;
  while (writes <= chosen && step(process, &call)) {
    writes += writes_an_output(process, &call);
  }
  if (writes > chosen) {
    step(process, &call);
    fire(process, signals.first);
    if (signals.second != 0) {
      step(process, &call);
      fire(process, signals.second);
    }
  }
  trace(PTRACE_DETACH, process, 0, 0);
  return (traced_run){process, writes, wait_for(process)};
}

static int64_t learn(const scenario *job, expectation *expected) {
  expected->job = job;
  prepare(job, folder);
  take_snapshot(folder, NULL, &expected->before);
  if (wait_for(start_job(job, NULL)) != 0) {
    fail_msg("%s: %s", job->name, file_text("errors"));
  }
  take_snapshot(folder, NULL, &expected->after);
  put_earlier_results(folder, &expected->before, &expected->after);
  take_snapshot(folder, NULL, &expected->before);
  const traced_run run = run_traced(job, INT64_MAX, (volley){0});
  assert_int_equal(run.status, 0);
  take_snapshot(folder, NULL, &expected->after);
  return run.writes;
}

/* Where a file cannot be written without a name, a kill leaves it under its hidden one. */
static void excuse_hidden_file(pid_t process) {
  const int unnamed = open(folder, O_WRONLY | O_TMPFILE | O_CLOEXEC, 0666);
  if (unnamed >= 0) {
    close(unnamed);
    return;
  }
  char name[64];
  snprintf(name, sizeof name, "%s.kmatter-%d-0.part", folder, (int)process);
  remove(name);
}

static void check_folder(const expectation *expected, ending how, snapshot *found) {
  take_snapshot(folder, NULL, found);
  const char *flaw = find_flaw(expected, found, how, file_text("errors"));
  if (flaw != NULL) {
    fail_msg("%s: %s is wrong after ending %d. The program said: %s", expected->job->name, flaw,
             how, file_text("errors"));
  }
}

static void interrupt(const expectation *expected, int64_t chosen, volley signals) {
  restore_snapshot(folder, &expected->before);
  const traced_run run = run_traced(expected->job, chosen, signals);
  assert_int_equal(run.writes, chosen + 1);
  assert_int_equal(run.status, 128 + signals.first);
  assert_int_equal(count_words("errors", "Sanitizer"), 0);
  const bool was_killed = signals.first == SIGKILL || signals.second != 0;
  const bool has_stopped =
      count_words("errors", "cancelled") + count_words("errors", "stopped") > 0;
  if (was_killed) {
    excuse_hidden_file(run.process);
  }
  snapshot found = {0};
  check_folder(expected,
               was_killed    ? ENDED_BY_KILL
               : has_stopped ? ENDED_WITH_MESSAGE
                             : ENDED_WELL,
               &found);
  if (can_resume(expected, &found)) {
    assert_int_equal(wait_for(start_job(expected->job, NULL)), 0);
    check_folder(expected, ENDED_AFTER_RESUMING, &found);
  }
  release_snapshot(&found);
}

static void a_signal_damages_nothing(void **state) {
  (void)state;
  expectation expected = {.has_timings = true};
  int64_t fired = 0;
  for (const scenario *job = scenarios; job < scenarios + scenario_count; job++) {
    if (job->arguments == NULL || !is_chosen(job)) {
      continue;
    }
    const int64_t writes = learn(job, &expected);
    assert_true(writes > 0);
    for (int64_t shot = 0; shot < (is_thorough() ? writes * VOLLEYS : 2); shot++) {
      const int64_t chosen = is_thorough() ? shot / VOLLEYS : writes * (shot + 1) / 3;
      interrupt(&expected, chosen, volleys[fired++ % VOLLEYS]);
    }
  }
  release_snapshot(&expected.before);
  release_snapshot(&expected.after);
  print_message("%" PRId64 " runs were interrupted\n", fired);
}

static int input_pipe[2];

static bool read_from_the_pipe(void) {
  return dup2(input_pipe[0], STDIN_FILENO) >= 0;
}

static void a_signal_ends_the_wait_for_input(void **state) {
  (void)state;
  assert_int_equal(pipe2(input_pipe, O_CLOEXEC), 0);
  assert_int_equal(write(input_pipe[1], "&CONTROL\n", 9), 9);
  const pid_t process = start_kmatter_after(read_from_the_pipe, "dft --device cpu");
  alarm(60); /* so that a hang fails */
  for (int unread = 1; unread > 0; usleep(1000)) {
    assert_int_equal(ioctl(input_pipe[0], FIONREAD, &unread), 0);
  }
  kill(process, SIGTERM);
  assert_exits(process, 128 + SIGTERM, "reading was cancelled");
  alarm(0);
  close(input_pipe[0]);
  close(input_pipe[1]);
}

TEST_MAIN(FOLDER_TEST(a_signal_damages_nothing), FOLDER_TEST(a_signal_ends_the_wait_for_input))
