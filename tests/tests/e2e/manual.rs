//! Follows the manual as a reader would, and checks that its commands print what it says.
//!
//! A block with `file=PATH` in its first line is saved there. A `console` block has commands after `$ `, each with what it
//! prints. In a `console second` block, a command keeps running in a second terminal, and later such blocks go on with what
//! it prints.

use std::process::Command;

use shaderd_tests::{Lines, Project, Run, files_under, tools};

struct Reader {
    /// It is dropped before the project stops its daemon, or a `watch` there would start another.
    second_terminal: Option<Lines>,
    project: Project,
    commands_run: usize,
}

/// What stands between two fences.
struct Block<'a> {
    info: &'a str,
    text: &'a str,
}

fn page(path: &str) -> String {
    fs_err::read_to_string(tools::repository().join(path)).unwrap()
}

fn blocks(page: &str) -> impl Iterator<Item = Block<'_>> {
    let fenced = page.split("\n```").skip(1).step_by(2);
    fenced.map(|block| block.split_once('\n').unwrap()).map(|(info, text)| Block { info, text })
}

/// A line such as `… 0 failed in 0.25 s` may take another time. One that shows progress may not come at all.
fn comparable(text: &str) -> Vec<&str> {
    let without_time = |line| match str::rsplit_once(line, " in ") {
        Some((start, time)) if time.strip_suffix(" s").is_some_and(|seconds| seconds.parse::<f32>().is_ok()) => start,
        _ => line,
    };
    text.trim_end().lines().filter(|line| !is_progress(line)).map(str::trim_end).map(without_time).collect()
}

fn is_progress(line: &str) -> bool {
    line.starts_with('[') && line.split(']').next().is_some_and(|count| count.contains('/'))
}

impl Reader {
    fn follow(project: Project, path: &str) -> usize {
        tools::link_as("shaderd", &project.scratch("bin"));
        tools::install_python_client(project.scratch("packages"));
        let mut reader = Self { project, second_terminal: None, commands_run: 0 };
        for Block { info, text } in blocks(&page(path)) {
            match info.split_once(" file=") {
                Some((_, file)) => reader.project.write(file, format!("{text}\n")),
                None if info == "console" => reader.run_each(text),
                None if info == "console second" => reader.read_second_terminal(text),
                None => {}
            }
        }
        reader.commands_run
    }

    fn shell(&mut self, command: &str) -> Command {
        self.commands_run += 1;
        let folders = [self.project.scratch("bin"), tools::prefix().join("bin"), "/usr/bin".into(), "/bin".into()];
        let mut shell = Command::new("/bin/sh");
        self.project
            .as_engine(&mut shell)
            .arg("-c")
            .arg(format!("exec 2>&1; exec {command}"))
            .current_dir(&self.project.root);
        shell.env("PATH", std::env::join_paths(folders).unwrap()).env("LC_ALL", "C.UTF-8");
        shell.env("PYTHONPATH", self.project.scratch("packages")).env("PYTHONUNBUFFERED", "1");
        shell
    }

    fn run_each(&mut self, session: &str) {
        for step in format!("\n{session}\n").split("\n$ ").skip(1) {
            let (command, expected) = step.split_once('\n').unwrap_or((step, ""));
            let printed = Run::of(&mut self.shell(command)).text();
            assert_eq!(comparable(&printed), comparable(expected), "$ {command}\n{printed}");
        }
    }

    fn read_second_terminal(&mut self, session: &str) {
        for line in session.lines() {
            if let Some(command) = line.strip_prefix("$ ") {
                self.second_terminal = Some(Lines::spawn(&mut self.shell(command)));
                continue;
            }
            let terminal = self.second_terminal.as_ref().expect("a command runs there");
            assert_eq!(std::iter::repeat_with(|| terminal.next()).find(|line| !is_progress(line)).unwrap(), line);
        }
    }
}

#[test]
fn the_tutorial_prints_what_it_says() {
    assert!(Reader::follow(Project::new(""), "docs/tutorial.md") > 10);
}

#[test]
fn so_does_the_session_in_the_readme() {
    assert!(Reader::follow(Project::example("lit"), "README.md") > 3);
}

#[test]
fn so_do_the_guide_for_python_and_the_page_of_troubles() {
    for page in ["docs/python.md", "docs/troubleshooting.md"] {
        assert!(Reader::follow(Project::example("lit"), page) > 0);
    }
}

/// As GitHub makes it from a heading.
fn anchor(heading: &str) -> String {
    let kept = heading.trim().chars().filter(|each| each.is_alphanumeric() || " -_".contains(*each));
    kept.collect::<String>().to_lowercase().replace(' ', "-")
}

#[test]
fn every_link_leads_to_a_file_or_a_heading() {
    let docs = files_under(&tools::repository().join("docs")).into_keys().filter(|name| name.ends_with(".md"));
    let pages = docs
        .map(|name| format!("docs/{name}"))
        .chain(["README.md", "ARCHITECTURE.md", "CONTRIBUTING.md"].map(String::from));
    let mut broken = Vec::new();
    for path in pages {
        let text = page(&path);
        let links = text.split("](").skip(1).filter_map(|rest| rest.split_once(')')).map(|(link, _)| link);
        for link in links.filter(|link| !link.contains("://") && !link.contains(' ')) {
            let (file, wanted) = link.split_once('#').unwrap_or((link, ""));
            let here = tools::repository().join(&path);
            let target = if file.is_empty() { here } else { here.with_file_name(file) };
            let text = fs_err::read_to_string(&target).unwrap_or_default();
            let mut headings =
                text.lines().filter(|line| line.starts_with('#')).map(|line| line.trim_start_matches('#'));
            if !target.exists() || !(wanted.is_empty() || headings.any(|heading| anchor(heading) == wanted)) {
                broken.push(format!("{path}: {link}"));
            }
        }
    }
    assert_eq!(broken, [""; 0]);
}
