//! The promise, as a property: after any edit, a build gives what a clean build gives.

use std::collections::BTreeMap;

use crate::{Project, files_under};

/// Makes `rounds` random edits to the GLSL under `shaders/`, and compares with a clean build after each.
/// Returns how many variants the incremental builds compiled, and how many the clean ones did.
pub fn check_promise(project: &Project, seed: u64, rounds: usize) -> [u64; 2] {
    let originals = glsl_sources(project);
    let choices = weighted_paths(&originals);
    let mut random = fastrand::Rng::with_seed(seed);
    let mut path = choices[0];
    let mut compiled_incrementally = 0;
    let mut compiled_clean = 0;
    project.run("build");

    let mut is_broken = false;
    for round in 0..rounds {
        let before = project.read(path);
        let edited = if is_broken && random.u8(..4) > 0 {
            originals[path].clone()
        } else {
            if !is_broken && !random.bool() {
                path = choices[random.usize(..choices.len())];
            }
            edit(project, path, round, &mut random)
        };
        project.write(path, &edited);

        let summary = project.run("build --json").json();
        let (clean_files, clean) = project.clean_build();
        let context = format!("seed {seed}, round {round}, {path}, from\n{before:.3000}\nto\n{edited:.3000}");
        assert_eq!(
            (&summary["failed"], &summary["diagnostics"]),
            (&clean["failed"], &clean["diagnostics"]),
            "{context}"
        );
        // A failing variant keeps its last good files, which a clean build does not have.
        let files = project.outputs();
        is_broken = summary["failed"] != 0;
        let different: Vec<_> = clean_files
            .keys()
            .filter(|path| files.get(*path) != clean_files.get(*path) && !(is_broken && *path == "index.json"))
            .collect();
        assert!(
            different.is_empty() && (is_broken || files.len() == clean_files.len()),
            "{different:?} differ: {context}"
        );
        compiled_incrementally += summary["compiled"].as_u64().unwrap();
        compiled_clean += clean["compiled"].as_u64().unwrap();
    }
    [compiled_incrementally, compiled_clean]
}

/// The text of each GLSL file, by its path from the project's root.
fn glsl_sources(project: &Project) -> BTreeMap<String, String> {
    let is_glsl = |path: &String| [".glsl", ".comp", ".vert", ".frag"].iter().any(|ending| path.ends_with(ending));
    let files = files_under(&project.path("shaders")).into_iter().filter(|(path, _)| is_glsl(path));
    files.map(|(path, bytes)| (format!("shaders/{path}"), String::from_utf8(bytes).unwrap())).collect()
}

/// Repeats each path in proportion to how often it should be edited.
fn weighted_paths(sources: &BTreeMap<String, String>) -> Vec<&String> {
    let mut paths = Vec::new();
    for (path, text) in sources {
        // Headers are what many variants share, so most edits go there: the more lines, the more edits.
        let weight_per_line = if path.ends_with(".glsl") { 4 } else { 1 };
        paths.extend(std::iter::repeat_n(path, text.lines().count() * weight_per_line));
    }
    paths
}

/// Returns the number of a random line that fits, or of the last line if none does.
fn pick_line(lines: &[String], random: &mut fastrand::Rng, fits: impl Fn(&str) -> bool) -> usize {
    let fitting: Vec<_> = (0..lines.len()).filter(|index| fits(&lines[*index])).collect();
    fitting.get(random.usize(..fitting.len().max(1))).copied().unwrap_or(lines.len() - 1)
}

fn edit(project: &Project, path: &str, round: usize, random: &mut fastrand::Rng) -> String {
    let text = project.read(path);
    let mut lines: Vec<String> = text.lines().map(str::to_owned).collect();

    let anywhere = pick_line(&lines, random, |line| !line.ends_with('\\'));
    let between_functions = pick_line(&lines, random, |line| line == "}");
    let in_function = pick_line(&lines, random, |line| line.starts_with(' ') && line.contains("return "));
    let with_number = pick_line(&lines, random, |line| {
        !line.starts_with("#v") && !line.starts_with("#e") && last_number(line).is_some()
    });
    let function_head = pick_line(&lines, random, |line| line.ends_with(") {") && !line.starts_with(' '));
    let function =
        lines[function_head].split('(').next().and_then(|head| head.split(' ').next_back()).unwrap_or("f").to_owned();
    let value = random.u8(1..9);
    let name = format!("added{round}");

    let (after, addition) = match random.u8(..16) {
        0 => (anywhere, "// A comment\n\n/* and\nanother */".to_owned()),
        1 => (anywhere, format!("#if 0\n{name} it's\n#endif")),
        2 => (anywhere, format!("#define UNUSED_{name} {value}")),
        3 => {
            let directives = ["#pragma optimize(off)", "#pragma STDGL invariant(all)", "#extension GL_NO_such : warn"];
            (between_functions, directives[random.usize(..directives.len())].to_owned())
        }
        4 => (between_functions, format!("float {name}(float x) {{\n    return max(x, {value}.0);\n}}")),
        5 => (
            between_functions,
            format!(
                "layout(set = 7, binding = {round}) uniform sampler2D {name}[];\nvec4 read_{name}() {{\n    return textureLod({name}[{value}], vec2(.5), .0);\n}}"
            ),
        ),
        6 => (
            between_functions,
            format!("int {function}(bvec{} overloaded) {{\n    return {value};\n}}", random.u8(2..5)),
        ),
        7 => (between_functions, format!("const int {name} = __LINE__;")),
        8 => {
            project.write(
                &format!("{}/{name}.glsl", path.rsplit_once('/').unwrap().0),
                format!("#ifndef H_{name}\n#define H_{name}\nconst int {name} = {value};\n#endif\n"),
            );
            (between_functions, format!("#include \"{name}.glsl\""))
        }
        9 | 10 => {
            let statements = [
                "oops;",
                "int twice; int twice;",
                "return;",
                "float local = 1.0;",
                "gl_FragDepth = 0.0;",
                "barrier();",
                &format!("{function}();"),
            ];
            (in_function.saturating_sub(1), statements[random.usize(..statements.len())].to_owned())
        }
        11 => return text.replacen(&lines[anywhere], &lines[anywhere].replacen(", ", " ,  ", 1), 1),
        _ => {
            if let Some(at) = last_number(&lines[with_number]) {
                lines[with_number].replace_range(at..=at, &value.to_string());
            }
            return lines.join("\n") + "\n";
        }
    };
    lines.insert(after + 1, addition);
    lines.join("\n") + "\n"
}

/// The first digit of the line's last number.
fn last_number(line: &str) -> Option<usize> {
    line.as_bytes()
        .array_windows()
        .rposition(|[before, digit]| b" ([".contains(before) && digit.is_ascii_digit())
        .map(|at| at + 1)
}
