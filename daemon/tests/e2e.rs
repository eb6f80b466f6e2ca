//! It has the name of the end-to-end tests in `tests`, so that `cargo test --test e2e` builds the program that those run.

use std::process::Command;

#[test]
fn bad_usage_exits_with_2_and_writes_only_to_stderr() {
    for arguments in [&[][..], &["bild"], &["build", "-j", "0"], &["get", "a", "-D", "NO_VALUE"]] {
        let output = Command::new(env!("CARGO_BIN_EXE_shaderd")).args(arguments).output().unwrap();
        assert_eq!((output.status.code(), output.stdout.len()), (Some(2), 0), "{arguments:?}");
        assert!(!output.stderr.is_empty());
    }
}
