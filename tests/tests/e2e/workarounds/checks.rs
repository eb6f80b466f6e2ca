//! Judges a case's code, whoever has made it.

use std::process::Command;

use regex_lite::Regex;
use shaderd_tests::{Run, tools};

use super::{Case, upstream};

const LAYOUT: &str = r#"{"entry_point": "main", "bindings": [
    {"name": "data", "binding": 0, "access": "read"}, {"name": "result", "binding": 1, "access": "read_write"}]}"#;

pub fn is_spirv(code: &[u8]) -> bool {
    code.starts_with(&spirv::MAGIC_NUMBER.to_le_bytes())
}

/// The error says what is wrong with it.
pub fn judge(case: &Case, code: &[u8]) -> Result<(), String> {
    case.project.write("judged", code);
    let file = case.project.path("judged");
    let text = if is_spirv(code) {
        upstream::succeeded(tools::validate(&file, "vulkan1.3"))?;
        tools::disassemble(&file)
    } else {
        String::from_utf8_lossy(code).into_owned()
    };
    let is_in_text = |pattern: &&str| Regex::new(pattern).unwrap().is_match(&text);
    if let Some(pattern) = case.values("has").find(|pattern| !is_in_text(pattern)) {
        return Err(format!("the code lacks {pattern}\n{text}"));
    }
    if let Some(pattern) = case.values("lacks").find(is_in_text) {
        return Err(format!("the code has {pattern}\n{text}"));
    }
    let mut code = code.to_vec();
    if let Some(steps) = case.values("then").next() {
        code = upstream::run_steps(case, steps, "judged")?;
    }
    let Some(expected) = case.values("gives").next() else { return Ok(()) };
    let results = run(case, &code)?;
    let found = Vec::from_iter(results.iter().take(expected.split(' ').count()).map(i32::to_string)).join(" ");
    if found == expected { Ok(()) } else { Err(format!("it gives {found}")) }
}

/// SPIR-V or WGSL, on lavapipe. Each word of its input is its own index.
fn run(case: &Case, code: &[u8]) -> Result<Vec<i32>, String> {
    let project = &case.project;
    project.write("code", code);
    project.write("layout.json", LAYOUT);
    project.write("data", Vec::from_iter((0..64).flat_map(i32::to_le_bytes)));
    let mut dispatch = Command::new(tools::build_folder().join("dispatch"));
    tools::use_software_drivers(&mut dispatch).args(["code", "layout.json", "data"]).current_dir(&project.root);
    let run = upstream::succeeded(Run::of(&mut dispatch))?;
    Ok(run.stdout.as_chunks().0.iter().copied().map(i32::from_le_bytes).collect())
}
