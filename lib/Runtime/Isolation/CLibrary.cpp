// ISO C does not reserve the names of POSIX, so a program may have a function
// or a variable called `access`, and the loader would bind our calls to that.
// This file is linked into the runtime and each module. It defines such names
// privately, as jumps to the C library's own functions.

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <dlfcn.h>
#include <gnu/lib-names.h>

// Each takes at most six integers or pointers. Its result passes untouched, as
// the call is a jump.
// clang-format off
#define SLUICE_FUNCTIONS(X) \
  X(access) X(basename) X(bcmp) X(bind_textdomain_codeset) X(clock_gettime) \
  X(close) X(closedir) X(dgettext) X(dirfd) X(dl_iterate_phdr) X(fdopendir) \
  X(fesetexcept) X(fileno) X(flock) X(flockfile) X(fopen64) X(fstat) \
  X(fstat64) X(ftruncate) X(funlockfile) X(getcwd) X(geteuid) X(getpid) \
  X(getppid) X(open_memstream) X(truncate) \
  X(getrusage) X(gettext) X(gettid) X(iconv) X(iconv_close) X(iconv_open) \
  X(ioctl) X(isatty) X(kill) X(lseek) X(lseek64) X(lstat) \
  X(malloc_usable_size) X(mbsnrtowcs) X(memfd_create) X(mkdir) X(mkdtemp) \
  X(mmap) X(munmap) X(nanosleep) X(open) X(openat) X(opendir) X(pipe2) X(poll) \
  X(posix_spawn) X(posix_spawn_file_actions_addchdir_np) \
  X(posix_spawn_file_actions_adddup2) X(posix_spawn_file_actions_addopen) \
  X(posix_spawn_file_actions_destroy) X(posix_spawn_file_actions_init) \
  X(posix_spawnp) X(prctl) X(process_vm_readv) X(pthread_attr_destroy) \
  X(pthread_attr_getstack) X(pthread_attr_init) X(pthread_attr_setstacksize) \
  X(pthread_create) X(pthread_detach) X(pthread_getattr_np) X(pthread_join) \
  X(pthread_key_create) X(pthread_mutex_lock) X(pthread_mutex_unlock) \
  X(pthread_once) X(pthread_self) X(pthread_setaffinity_np) \
  X(pthread_setcancelstate) X(pthread_setspecific) X(pthread_sigmask) X(read) \
  X(readdir) X(readlink) X(realpath) X(sbrk) X(sched_getaffinity) \
  X(sched_getcpu) X(sched_setaffinity) X(sched_yield) X(secure_getenv) \
  X(sigaction) X(sigdelset) X(sigfillset) X(sigismember) X(stat) X(stpcpy) \
  X(strcasecmp) \
  X(strcasestr) X(strdup) X(strtold_l) X(syscall) X(sysconf) X(unlink) \
  X(unlinkat) X(waitpid) X(wcsnrtombs) X(write) X(writev)
// clang-format on

using Function = long (*)(long, long, long, long, long, long);

#define SLUICE_DEFINE(Name)                                                    \
  static Function Real##Name;                                                  \
  long forward##Name(long, long, long, long, long, long) __asm__(#Name);       \
  long forward##Name(long A, long B, long C, long D, long E, long F) {         \
    return Real##Name(A, B, C, D, E, F);                                       \
  }
SLUICE_FUNCTIONS(SLUICE_DEFINE)

/// Whether a sanitizer or a preloaded tool has replaced the function on
/// purpose.
static bool isIntercepted(const char *Name, void *Replacement) {
  char Interceptor[80];
  std::snprintf(Interceptor, sizeof Interceptor, "__interceptor_%s", Name);
  if (dlsym(RTLD_DEFAULT, Interceptor))
    return true;
  const char *Preloaded = std::getenv("LD_PRELOAD");
  Dl_info Info;
  const char *File = Preloaded && dladdr(Replacement, &Info)
                         ? std::strrchr(Info.dli_fname, '/')
                         : nullptr;
  return File && std::strstr(File, ".so") && std::strstr(Preloaded, File + 1);
}

static Function find(void *Library, const char *Name) {
  void *Own = dlsym(Library, Name), *First = dlsym(RTLD_DEFAULT, Name);
  return reinterpret_cast<Function>(
      First != Own && isIntercepted(Name, First) ? First : Own);
}

[[gnu::constructor(101)]] static void bindFunctions() {
  // A search of libm goes on in libc.
  void *Library = dlopen(LIBM_SO, RTLD_LAZY | RTLD_NOLOAD);
#define SLUICE_BIND(Name) Real##Name = find(Library, #Name);
  SLUICE_FUNCTIONS(SLUICE_BIND)
  // The program must not be told of our failures.
  dlerror();
}
