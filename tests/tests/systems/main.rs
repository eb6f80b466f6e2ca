//! `shaderd.exe` under Wine, beside the program for Linux and driven from there. `scripts/windows test` runs these.

#![cfg(target_os = "linux")]

mod clients;
mod console;
mod same_bytes;
mod shares;
