//! What an edit costs. `--verify` checks each result against DXC.

use serde_json::Value;
use shaderd_tests::Project;

use super::storing;

const HEADER: &str = "my lib/välue.hlsli";
const TARGET: &str = if cfg!(windows) { "format = 'dxil'" } else { "" };

#[track_caller]
fn build(project: &Project, expected: [u64; 3]) -> Value {
    let summary = project.build(expected);
    assert_eq!(project.run("build --json --verify").json()["mismatched"], 0);
    summary
}

#[test]
fn comments_unused_axes_and_other_branches_cost_no_compile() {
    let project = storing(TARGET, "axes = { UNUSED = [0, 1], LEVEL = [1, 2] }");
    project.write(HEADER, "#if LEVEL == 1\n#define VALUE 1\n#else\n#define VALUE 2\n#endif\n");
    build(&project, [2, 4, 0]);
    project.edit(HEADER, "#else", "#else // The other.\n");
    build(&project, [0, 0, 0]);
    project.edit(HEADER, "VALUE 2", "VALUE 3");
    build(&project, [1, 2, 0]);
}

#[test]
fn a_header_that_appears_nearer_wins() {
    let project = storing(TARGET, "");
    build(&project, [1, 1, 0]);
    project.write("src/välue.hlsli", "#define VALUE 2\n");
    build(&project, [1, 1, 0]);
}

#[test]
fn a_warning_moves_with_its_line() {
    let project = storing(TARGET, "");
    project.edit("src/a.hlsl", "VALUE;", "float2(VALUE, 2);");
    assert_eq!(build(&project, [1, 1, 0])["diagnostics"][0]["line"], 4);
    project.edit("src/a.hlsl", "RWStructured", "// More.\nRWStructured");
    assert_eq!(build(&project, [0, 0, 0])["diagnostics"][0]["line"], 5);
}

#[test]
fn what_dxc_can_see_of_a_comment_or_of_spacing_counts() {
    for (before, from, to) in [
        ("#define VALUE 1\n// path\n#undef VALUE\n#ifndef VALUE\n#define VALUE 2\n#endif\n", "path", "path\\ "),
        ("#define VALUE __LINE__\n", "#define", "\n#define"),
        ("#define VALUE 1\n#warning one // two\n", "two", "three"),
        ("#include <sub//one.h>\n", "one", "two"),
        // DXC only warns of these parentheses where no macro has made them.
        (
            "#define VALUE f(1)\n#define IS_ONE (x == 1)\nint f(int x) { if (IS_ONE) return 2; return 3; }\n",
            "(IS_ONE)",
            "((x == 1))",
        ),
    ] {
        let project = storing(TARGET, "");
        project.add("--- my lib/sub/one.h\n#define VALUE 1\n--- my lib/sub/two.h\n#define VALUE 2");
        project.write(HEADER, before);
        project.run("build").success();
        project.edit(HEADER, from, to);
        assert_eq!(project.run("build --json --verify").json()["mismatched"], 0, "{before}");
    }
}

#[test]
fn a_warning_that_goes_by_comments_turns_the_shortcuts_off() {
    let project = storing(&format!("{TARGET}\nargs = ['-Wcomment']"), "");
    build(&project, [1, 1, 0]);
    project.edit(HEADER, "#define", "/* /* */\n#define");
    assert_eq!(build(&project, [1, 0, 0])["diagnostics"][0]["code"], "-Wcomment");
}
