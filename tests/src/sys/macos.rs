use std::process::Command;

/// A zombie does not count.
pub fn is_running(pid: u32) -> bool {
    ps(&["-o", "stat=", "-p", &pid.to_string()]).trim().starts_with(|state| state != 'Z')
}

/// The live processes that have this first argument, and `variable` as `NAME=VALUE` in their environment.
pub fn processes_with(argument: &str, variable: &str) -> Vec<u32> {
    let wanted = |line: &str| {
        let words: Vec<&str> = line.split_whitespace().collect();
        if words.get(2) == Some(&argument) && words.contains(&variable) { words[0].parse().ok() } else { None }
    };
    ps(&["-axwwE", "-o", "pid=,command="]).lines().filter_map(wanted).collect()
}

fn ps(arguments: &[&str]) -> String {
    String::from_utf8_lossy(&Command::new("ps").args(arguments).output().unwrap().stdout).into_owned()
}
