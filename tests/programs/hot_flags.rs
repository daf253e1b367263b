//! With -O, rustc compares once before each write, and uses the flags both before and after it.
use std::arch::asm;
use std::os::unix::io::AsRawFd;

/// Returns 1 if `number` is below `limit`, and else 0.
#[inline(never)]
fn write_and_count(fd: i32, number: u64, limit: u64, letters: &[u8; 2]) -> u64 {
    let below = number < limit;
    let result: u64;
    unsafe {
        asm!("mov eax, 1", "syscall", out("rax") result, in("rdi") fd, in("rdx") 1u64,
             in("rsi") letters.as_ptr().add(below as usize), out("rcx") _, out("r11") _,
             options(nostack, preserves_flags));
    }
    if below { result } else { 0 }
}

fn main() {
    let file = std::fs::File::create("out").unwrap();
    let limit: u64 = std::env::args().nth(1).unwrap().parse().unwrap();
    let count = |number| write_and_count(file.as_raw_fd(), number, limit, b"xy");
    assert_eq!((0..3 * limit).map(count).sum::<u64>(), limit);
    println!("{}", 3 * limit);
}
