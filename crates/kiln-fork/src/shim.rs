//! The library that is preloaded into a server. It takes the place of `main`, and calls the real one in each fork.
//!
//! `build.rs` compiles this file on its own. It uses nothing but glibc and allocates nothing, so a fork has the heap
//! of a normal start. Wherever it cannot be exact it exits, and kiln starts the program normally.

#![no_std]
#![allow(unsafe_op_in_unsafe_fn)]

mod protocol;

use core::ffi::{CStr, c_char, c_int, c_long, c_void};
use core::ptr::null_mut;
use core::slice;

use protocol::{CONTROL, DESCRIPTORS, REQUEST_SIZE, SERVER_ARGUMENTS};

type Strings = *mut *mut c_char;
type Main = unsafe extern "C" fn(c_int, Strings, Strings) -> c_int;
type Start = unsafe extern "C" fn(Main, c_int, Strings, usize, usize, usize, usize) -> c_int;

/// `SYS_clone`, `SYS_set_robust_list`, `SYS_get_robust_list` and `SYS_seccomp`.
const CALLS: [c_long; 4] = if cfg!(target_arch = "x86_64") { [56, 273, 274, 317] } else { [220, 99, 100, 277] };
/// `CLONE_PARENT | CLONE_CHILD_SETTID | CLONE_CHILD_CLEARTID | SIGCHLD`
const CLONE_FLAGS: usize = 0x8000 | 0x0100_0000 | 0x0020_0000 | 17;
const READ_WRITE: c_int = 3;
const PRIVATE_ANONYMOUS: c_int = 0x22;
const RTLD_NEXT: isize = -1;
const PR_SET_MM: c_int = 35;
const PR_SET_MM_MAP: usize = 14;
const PR_SET_NO_NEW_PRIVS: c_int = 38;
const PR_GET_TID_ADDRESS: c_int = 40;

/// `struct msghdr`
#[repr(C)]
struct Message(usize, usize, *mut (*mut u8, usize), usize, *mut Rights, usize, c_int);

/// `struct cmsghdr` with its descriptors.
#[repr(C)]
struct Rights(usize, [c_int; 2], [c_int; DESCRIPTORS]);

/// The start of `struct dl_phdr_info`.
#[repr(C)]
struct Object {
    base: usize,
    name: *const c_char,
    segments: *const Segment,
    count: u16,
}

/// `Elf64_Phdr`
#[repr(C)]
struct Segment {
    kind: u32,
    flags: u32,
    offset: usize,
    address: usize,
    physical_address: usize,
    file_size: usize,
    size: usize,
    alignment: usize,
}

#[link(name = "c")]
unsafe extern "C" {
    static mut environ: Strings;
    fn _exit(code: c_int) -> !;
    fn close(descriptor: c_int) -> c_int;
    fn dl_iterate_phdr(visit: unsafe extern "C" fn(&Object, usize, Strings) -> c_int, data: Strings) -> c_int;
    fn dlsym(handle: isize, name: *const c_char) -> *mut c_void;
    fn dup2(from: c_int, to: c_int) -> c_int;
    fn fchdir(descriptor: c_int) -> c_int;
    fn mmap(address: usize, size: usize, protection: c_int, flags: c_int, file: c_int, offset: c_long) -> *mut u8;
    fn mprotect(address: *mut u8, size: usize, protection: c_int) -> c_int;
    fn open(path: *const c_char, flags: c_int, ...) -> c_int;
    fn prctl(option: c_int, ...) -> c_int;
    fn read(descriptor: c_int, buffer: *mut u8, size: usize) -> isize;
    fn recvmsg(socket: c_int, message: &mut Message, flags: c_int) -> isize;
    fn sbrk(increment: isize) -> usize;
    fn sendmsg(socket: c_int, message: &Message, flags: c_int) -> isize;
    fn setpgid(process: c_int, group: c_int) -> c_int;
    fn syscall(number: c_long, ...) -> c_long;
    fn unsetenv(name: *const c_char) -> c_int;
    fn write(descriptor: c_int, buffer: *const u8, size: usize) -> isize;
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    // SAFETY: ending the process is always sound.
    unsafe { _exit(127) }
}

static mut REAL_MAIN: Option<Main> = None;
static mut REQUEST: *mut u8 = null_mut();

/// Runs before every other constructor, since the library is linked with `-z initfirst`.
#[used]
#[unsafe(link_section = ".init_array")]
static POISON: unsafe extern "C" fn(c_int, Strings, Strings) = poison;

/// A constructor that reads the command line or the varying variable would see the server's, so make it crash.
unsafe extern "C" fn poison(_: c_int, arguments: Strings, mut variable: Strings) {
    *arguments.add(1) = core::ptr::dangling_mut();
    // Room for the variable's name, for the request, and for a pointer to each of the request's bytes. The request
    // starts with the variable's value, and cannot be read until `main`.
    let memory = mmap(0, REQUEST_SIZE * 10, 0, PRIVATE_ANONYMOUS, -1, 0);
    assert!(mprotect(memory, REQUEST_SIZE, READ_WRITE) == 0);
    REQUEST = memory.add(REQUEST_SIZE);
    let name = CStr::from_ptr(*arguments.add(2)).to_bytes();
    while !name.is_empty() && !(*variable).is_null() {
        if CStr::from_ptr(*variable).to_bytes() == name {
            *variable = REQUEST.sub(name.len()).cast();
            (*variable).copy_from(name.as_ptr().cast(), name.len());
        }
        variable = variable.add(1);
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __libc_start_main(
    main: Main,
    count: c_int,
    arguments: Strings,
    init: usize,
    fini: usize,
    loader_fini: usize,
    stack_end: usize,
) -> c_int {
    REAL_MAIN = Some(main);
    let start: Start = core::mem::transmute(dlsym(RTLD_NEXT, c"__libc_start_main".as_ptr()));
    start(serve, count, arguments, init, fini, loader_fini, stack_end)
}

/// Whether a constructor saved the server's `argc` and `argv` for later, as Rust's runtime does. The address alone
/// proves nothing: it also lingers in the padding of structures copied from the stack.
unsafe extern "C" fn keeps_arguments(object: &Object, _: usize, arguments: Strings) -> c_int {
    let name = CStr::from_ptr(object.name).to_bytes().rsplit(|&byte| byte == b'/').next().unwrap_or_default();
    let is_glibc = name.starts_with(b"libc.so.") || name.starts_with(b"ld-linux");
    let segments = slice::from_raw_parts(object.segments, object.count.into());
    let mut writable = segments.iter().filter(|segment| segment.kind == 1 && segment.flags & 2 != 0);
    let holds = |segment: &Segment| {
        let words = slice::from_raw_parts(((object.base + segment.address) & !7) as *const Strings, segment.size / 8);
        let is_count = |&word: &Strings| word as usize as u32 as usize == SERVER_ARGUMENTS;
        words.windows(3).any(|near| near.contains(&arguments) && near.iter().any(is_count))
    };
    (!is_glibc && writable.any(holds)).into()
}

/// This process's `struct prctl_mm_map`, through which a fork shows its own arguments in `/proc`.
unsafe fn memory_layout() -> [usize; 13] {
    let mut text = [0; 2048];
    let file = open(c"/proc/self/stat".as_ptr(), 0);
    let length = read(file, text.as_mut_ptr(), text.len()) as usize;
    close(file);
    let fields = text[..length - 1].rsplit(|&byte| byte == b')').next().unwrap().split(|&byte| byte == b' ');
    let field =
        |number: usize| fields.clone().nth(number - 2).unwrap().iter().fold(0, |n, d| n * 10 + (d & 15) as usize);
    let [code, code_end, data, data_end, heap, stack, from, to] = [26, 27, 45, 46, 47, 28, 50, 51].map(field);
    [code, code_end, data, data_end, heap, sbrk(0), stack, 0, 0, from, to, 0, usize::MAX << 32]
}

unsafe extern "C" fn serve(_: c_int, own_arguments: Strings, _: Strings) -> c_int {
    assert!(dl_iterate_phdr(keeps_arguments, own_arguments) == 0);
    write(CONTROL, &0, 1);
    let request = REQUEST;
    assert!(mprotect(request, REQUEST_SIZE * 9, READ_WRITE) == 0);
    unsetenv(c"LD_PRELOAD".as_ptr());
    unsetenv(c"LD_BIND_NOW".as_ptr());
    let [clone, set_robust_list, get_robust_list, _] = CALLS;
    let (mut thread_id, mut robust_list, mut robust_size) = (0usize, 0usize, 0usize);
    assert!(prctl(PR_GET_TID_ADDRESS, &mut thread_id) == 0);
    syscall(get_robust_list, 0, &mut robust_list, &mut robust_size);
    let mut layout = memory_layout();
    loop {
        let mut rights = Rights(0, [0; 2], [-1; DESCRIPTORS]);
        let mut buffer = (request, REQUEST_SIZE);
        let length = recvmsg(CONTROL, &mut Message(0, 0, &mut buffer, 1, &mut rights, size_of::<Rights>(), 0), 0);
        assert!(length > 0 && !rights.2.contains(&-1));
        let [group, filter_size] = request.offset(length - 8).cast::<[c_int; 2]>().read_unaligned();
        let text_size = length as usize - 8 - filter_size as usize;
        // Unlike `fork`, this makes the child kiln's own and runs no fork handlers. The order of the last two
        // arguments varies by architecture; the one that is not the thread id's address is ignored.
        let child = syscall(clone, CLONE_FLAGS, 0usize, 0usize, thread_id, thread_id) as c_int;
        if child == 0 {
            syscall(set_robust_list, robust_list, robust_size);
            let [input, output, error, directory, reply] = rights.2;
            assert!(setpgid(0, group) == 0 && fchdir(directory) == 0);
            assert!(dup2(input, 0) == 0 && dup2(output, 1) == 1 && dup2(error, 2) == 2);
            let value = CStr::from_ptr(request.cast()).count_bytes() + 1;
            (layout[7], layout[8]) = (request as usize + value, request as usize + text_size);
            prctl(PR_SET_MM, PR_SET_MM_MAP, &layout, size_of_val(&layout), 0usize);
            if filter_size > 0 {
                install_filter(slice::from_raw_parts(request.add(text_size), filter_size as usize), reply);
            }
        }
        rights.2.iter().for_each(|&descriptor| _ = close(descriptor));
        if child == 0 {
            let text = slice::from_raw_parts_mut(layout[7] as *mut u8, layout[8] - layout[7]);
            return run_main(text, request.add((length as usize).next_multiple_of(8)).cast());
        }
        write(CONTROL, child.max(0).to_ne_bytes().as_ptr(), 4);
    }
}

unsafe fn install_filter(filter: &[u8], reply: c_int) {
    prctl(PR_SET_NO_NEW_PRIVS, 1usize, 0usize, 0usize, 0usize);
    // `SECCOMP_SET_MODE_FILTER`, with `SECCOMP_FILTER_FLAG_NEW_LISTENER` and `SECCOMP_FILTER_FLAG_SPEC_ALLOW`.
    let listener = syscall(CALLS[3], 1usize, 8 | 4usize, &[filter.len() / 8, filter.as_ptr() as usize]) as c_int;
    // One descriptor, as `SOL_SOCKET` and `SCM_RIGHTS`.
    let (mut rights, mut byte) = (Rights(20, [1, 1], [listener; DESCRIPTORS]), 0);
    assert!(sendmsg(reply, &Message(0, 0, &mut (&raw mut byte, 1), 1, &mut rights, 20, 0), 0) == 1);
    close(listener);
}

unsafe fn run_main(text: &mut [u8], arguments: Strings) -> c_int {
    let mut count = 0;
    for argument in text.split_inclusive_mut(|&byte| byte == 0) {
        *arguments.add(count) = argument.as_mut_ptr().cast();
        count += 1;
    }
    *arguments.add(count) = null_mut();
    REAL_MAIN.unwrap()(count as c_int, arguments, environ)
}
