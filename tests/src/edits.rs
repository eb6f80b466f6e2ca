//! Random edits to real sources. Most leave a source valid, and some break it.

use crate::Project;

/// Returns the file's new text. It may also write a header that the text includes.
pub fn edit(project: &Project, path: &str, round: usize, random: &mut fastrand::Rng) -> String {
    match path.rsplit('.').next() {
        Some("hlsl" | "hlsli" | "slang") => edit_with(&HLSL_LINES, &project.read(path), round, random),
        Some("wgsl" | "wesl") => edit_with(&WGSL_LINES, &project.read(path), round, random),
        _ => edit_glsl(project, path, round, random),
    }
}

/// What may be added between two functions. `NAME` is new each time.
const HLSL_LINES: [&str; 9] = [
    "// A comment \\\n",
    "#if 0\n#pragma pack_matrix(row_major)\n[numthreads(1, 1, 1)] void NAME() {}\n#endif",
    "#if N == 1\n[NumThreads(2, 1, 1)] void NAME() {}\n#endif",
    "#define MARK_NAME [numthreads(4, 1, 1)]\nMARK_NAME void NAME() {}",
    "#warning NAME",
    "#include \"NAME.h\"",
    "static const int NAME = __LINE__;",
    "float NAME(float x) { return x * 2; }",
    "/* NAME",
];

const WGSL_LINES: [&str; 6] = [
    "// A comment \\",
    "/* a /* nested */ @compute @workgroup_size(1) fn NAME() {} */",
    "@compute @workgroup_size(2) fn NAME() {}",
    "@if(N) @compute @workgroup_size(4) fn NAME() {}",
    "fn NAME(x: f32) -> f32 { return x * 2; }",
    "fn NAME( {",
];

fn edit_with(additions: &[&str], text: &str, round: usize, random: &mut fastrand::Rng) -> String {
    let mut lines: Vec<String> = text.lines().map(str::to_owned).collect();
    if random.bool() {
        let with_number = pick_line(&lines, random, |line| last_number(line).is_some());
        if let Some(at) = last_number(&lines[with_number]) {
            lines[with_number].replace_range(at..=at, &random.u8(1..9).to_string());
        }
    } else {
        let between_functions = pick_line(&lines, random, |line| line == "}");
        let addition = additions[random.usize(..additions.len())].replace("NAME", &format!("added{round}"));
        lines.insert(between_functions + 1, addition);
    }
    lines.join("\n") + "\n"
}

/// Returns the number of a random line that fits, or of the last line if none does.
fn pick_line(lines: &[String], random: &mut fastrand::Rng, fits: impl Fn(&str) -> bool) -> usize {
    let fitting: Vec<_> = (0..lines.len()).filter(|index| fits(&lines[*index])).collect();
    fitting.get(random.usize(..fitting.len().max(1))).copied().unwrap_or(lines.len() - 1)
}

fn edit_glsl(project: &Project, path: &str, round: usize, random: &mut fastrand::Rng) -> String {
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
