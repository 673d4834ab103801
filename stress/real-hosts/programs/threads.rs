//! Sorts on two threads and unwinds from panics. With an argument, overflows its stack instead.
use std::{env, panic, thread};

struct Keys(Vec<u64>);

impl Keys {
    #[inline(never)]
    fn median(mut self) -> u64 {
        self.0.sort();
        self.0[self.0.len() / 2]
    }
}

#[inline(never)]
fn catch_panics() -> usize {
    panic::set_hook(Box::new(|_| {}));
    (0..100_000).filter(|_| panic::catch_unwind(|| panic!("expected")).is_err()).count()
}

#[inline(never)]
fn descend(depth: u64) -> u64 {
    let frame = [depth; 64];
    if depth == u64::MAX {
        return 0;
    }
    descend(depth + 1) ^ unsafe { std::ptr::read_volatile(&frame)[depth as usize % 64] }
}

fn main() {
    if env::args().len() > 1 {
        println!("{}", descend(0));
    }
    let keys = || (0..8_000_000u64).map(|i| i.wrapping_mul(0x9e3779b97f4a7c15)).collect();
    let sorters: Vec<_> = (0..2).map(|_| thread::spawn(move || Keys(keys()).median())).collect();
    println!("{}", catch_panics());
    for sorter in sorters {
        println!("{}", sorter.join().unwrap());
    }
}
