//! The promise, as a property: after any edit, a build gives what a clean build gives.

use std::collections::BTreeMap;

use crate::{Project, files_under};

/// Makes `rounds` random edits to the GLSL under `shaders/`, and compares with a clean build after each.
/// Returns how many variants the incremental builds compiled, and how many the clean ones did.
pub fn check_promise(project: &Project, seed: u64, rounds: usize) -> [u64; 2] {
    let is_glsl = |path: &String| [".glsl", ".comp", ".vert", ".frag"].iter().any(|ending| path.ends_with(ending));
    let files = files_under(&project.path("shaders")).into_iter().filter(|(path, _)| is_glsl(path));
    let originals: BTreeMap<String, String> =
        files.map(|(path, bytes)| (format!("shaders/{path}"), String::from_utf8(bytes).unwrap())).collect();
    // Headers are what many variants share, so most edits go there: the more lines, the more edits.
    let weight = |(path, text): (&String, &String)| text.lines().count() * if path.ends_with(".glsl") { 4 } else { 1 };
    let choices: Vec<&String> = originals.iter().flat_map(|file| std::iter::repeat_n(file.0, weight(file))).collect();
    let (mut random, mut compiled, mut path) = (fastrand::Rng::with_seed(seed), [0, 0], choices[0]);
    project.run("build");

    let mut is_broken = false;
    for round in 0..rounds {
        let before = project.read(path);
        let edited = if is_broken && random.u8(..4) > 0 {
            originals[path].clone()
        } else {
            path = if is_broken || random.bool() { path } else { choices[random.usize(..choices.len())] };
            edit(project, path, round, &mut random)
        };
        project.write(path, &edited);

        let (summary, (clean_files, clean)) = (project.run("build --json").json(), project.clean_build());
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
        compiled =
            [compiled[0] + summary["compiled"].as_u64().unwrap(), compiled[1] + clean["compiled"].as_u64().unwrap()];
    }
    compiled
}

fn edit(project: &Project, path: &str, round: usize, random: &mut fastrand::Rng) -> String {
    let text = project.read(path);
    let mut lines: Vec<String> = text.lines().map(str::to_owned).collect();
    let mut pick = |lines: &[String], fits: &dyn Fn(&str) -> bool| {
        let fitting: Vec<_> = (0..lines.len()).filter(|index| fits(&lines[*index])).collect();
        fitting.get(random.usize(..fitting.len().max(1))).copied().unwrap_or(lines.len() - 1)
    };
    let anywhere = pick(&lines, &|line| !line.ends_with('\\'));
    let between_functions = pick(&lines, &|line| line == "}");
    let in_function = pick(&lines, &|line| line.starts_with(' ') && line.contains("return "));
    let with_number =
        pick(&lines, &|line| !line.starts_with("#v") && !line.starts_with("#e") && last_number(line).is_some());
    let function = pick(&lines, &|line| line.ends_with(") {") && !line.starts_with(' '));
    let function =
        lines[function].split('(').next().and_then(|head| head.split(' ').next_back()).unwrap_or("f").to_owned();
    let (value, name) = (random.u8(1..9), format!("added{round}"));

    let (after, addition) = match random.u8(..16) {
        0 => (anywhere, "// A comment\n\n/* and\nanother */".to_owned()),
        1 => (anywhere, format!("#if 0\n{name} it's\n#endif")),
        2 => (anywhere, format!("#define UNUSED_{name} {value}")),
        3 => (
            between_functions,
            ["#pragma optimize(off)", "#pragma STDGL invariant(all)", "#extension GL_NO_such : warn"]
                [random.usize(..3)]
            .to_owned(),
        ),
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
