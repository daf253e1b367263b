//! faults NAME bad|fixed: a planted fault, named as its finding, or its fix.
use std::fs::{self, File};
use std::io::{BufReader, Read, Result};

fn small_reads(fixed: bool) -> Result<u64> {
    let file = File::open("data.bin")?;
    let mut input: Box<dyn Read> = if fixed { Box::new(BufReader::new(file)) } else { Box::new(file) };
    let mut record = [0u8; 16];
    let mut sum = 0;
    while input.read(&mut record)? > 0 {
        sum += u64::from(record[0]);
    }
    Ok(sum)
}

fn reopen(fixed: bool) -> Result<u64> {
    let mut settings = String::new();
    let mut sum = 0;
    for i in 0..20000 {
        if i == 0 || !fixed {
            settings = fs::read_to_string("settings.txt")?;
        }
        sum += settings.len() as u64;
    }
    Ok(sum)
}

fn main() -> Result<()> {
    let words: Vec<String> = std::env::args().collect();
    let fault = if words[1] == "small-reads" { small_reads } else { reopen };
    println!("{}", fault(words[2] == "fixed")?);
    Ok(())
}
