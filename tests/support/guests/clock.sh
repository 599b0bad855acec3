#!/bin/bash
# Edits the kernel's source in the current folder, so that a guest's programs read the time from the host's kernel directly.
# User-Mode Linux otherwise traps each reading as a system call, and Go programs read the time at every turn.
# The clock of such a guest cannot be set.
set -euo pipefail
# In the call's unused third argument, it tells this reading from any other.
key=0x51197a7

# insert FILE PATTERN: puts standard input after the first line that matches.
insert() {
  local line
  line=$(grep -nm 1 -- "$2" "$1" | cut -d: -f1)
  sed -i "${line}r /dev/stdin" "$1"
}

insert arch/um/kernel/skas/stub_exe.c 'struct sock_filter filter' <<END
BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, __NR_clock_gettime, 0, 3),
BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[2])),
BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, $key, 0, 1),
BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
END

insert arch/x86/um/vdso/um_vdso.c 'long ret;' <<END
if (clock == CLOCK_REALTIME || clock == CLOCK_MONOTONIC) {
  struct __kernel_timespec host = {};
  unsigned long here, now, key = $key;
  asm("lea (%%rip), %0" : "=r" (here));
  asm volatile("syscall; xor %%edx, %%edx" : "=a" (ret), "+d" (key)
    : "0" (__NR_clock_gettime), "D" (CLOCK_MONOTONIC), "S" (&host) : "rcx", "r11", "cc", "memory");
  now = host.tv_sec * NSEC_PER_SEC + host.tv_nsec + ((long *)((here | 4095) - 15))[clock];
  ts->tv_sec = now / NSEC_PER_SEC;
  ts->tv_nsec = now % NSEC_PER_SEC;
  if (ret == 0)
    return 0;
}
END

# The last two words of the vDSO's page hold how far the guest's two clocks are from the host's.
cat >>arch/x86/um/vdso/vma.c <<'END'
#include <linux/timekeeping.h>
#include <os.h>
static int __init publish_clock_offsets(void)
{
  long *offsets = page_address(um_vdso) + PAGE_SIZE - 16, host = os_nsecs();
  offsets[CLOCK_REALTIME] = ktime_get_real_ns() - host;
  offsets[CLOCK_MONOTONIC] = ktime_get_ns() - host;
  return 0;
}
late_initcall_sync(publish_clock_offsets);
END
