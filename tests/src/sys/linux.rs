/// A zombie does not count, once all its threads have ended.
pub fn is_running(pid: u32) -> bool {
    let has_threads = || std::fs::read_dir(format!("/proc/{pid}/task")).is_ok_and(|threads| threads.count() > 1);
    std::fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| !stat.contains(") Z ") || has_threads())
}

/// The live processes that have this first argument, and `variable` as `NAME=VALUE` in their environment.
pub fn processes_with(argument: &str, variable: &str) -> Vec<u32> {
    let words = |pid: u32, file| std::fs::read_to_string(format!("/proc/{pid}/{file}")).unwrap_or_default();
    let all = fs_err::read_dir("/proc").unwrap().flatten().filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    let is_wanted = |pid: &u32| {
        words(*pid, "cmdline").split('\0').nth(1) == Some(argument)
            && words(*pid, "environ").split('\0').any(|each| each == variable)
    };
    all.filter(is_wanted).collect()
}
