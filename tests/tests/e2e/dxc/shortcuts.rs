//! What an edit costs. `--verify` checks each result against DXC.

use serde_json::{Value, json};
use shaderd_client::{Client, VariantName};
use shaderd_tests::{Counts, Language, Project, compiled, tools};

use super::storing;
use crate::rows;

const HEADER: &str = "my lib/välue.hlsli";
const TARGET: &str = if cfg!(windows) { "format = 'dxil'" } else { "" };

#[track_caller]
fn build(project: &Project, expected: Counts) -> Value {
    let summary = project.build(expected);
    assert_eq!(project.run("build --json --verify").json()["mismatched"], 0);
    summary
}

#[test]
fn comments_unused_axes_and_other_branches_cost_no_compile() {
    let project = storing(TARGET, "axes = { UNUSED = [0, 1], LEVEL = [1, 2] }");
    project.write(HEADER, "#if LEVEL == 1\n#define VALUE 1\n#else\n#define VALUE 2\n#endif\n");
    build(&project, compiled(2).changed(4));
    project.edit(HEADER, "#else", "#else // The other.\n");
    build(&project, compiled(0));
    project.edit(HEADER, "VALUE 2", "VALUE 3");
    build(&project, compiled(1).changed(2));
}

#[test]
fn a_header_that_appears_nearer_wins() {
    let project = storing(TARGET, "");
    build(&project, compiled(1).changed(1));
    project.write("src/välue.hlsli", "#define VALUE 2\n");
    build(&project, compiled(1).changed(1));
}

#[test]
fn a_warning_moves_with_its_line() {
    let project = storing(TARGET, "");
    project.edit("src/a.hlsl", "VALUE;", "float2(VALUE, 2);");
    assert_eq!(build(&project, compiled(1).changed(1))["diagnostics"][0]["line"], 4);
    project.edit("src/a.hlsl", "RWStructured", "// More.\nRWStructured");
    assert_eq!(build(&project, compiled(0))["diagnostics"][0]["line"], 5);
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
    build(&project, compiled(1).changed(1));
    project.edit(HEADER, "#define", "/* /* */\n#define");
    assert_eq!(build(&project, compiled(1))["diagnostics"][0]["code"], "-Wcomment");
}

#[test]
fn variants_with_the_same_tokens_share_a_result_that_has_warnings() {
    let project = storing(TARGET, "axes.PLACE = [0, 1]");
    let function = "float value() { return float2(1, 2); }";
    project.write(HEADER, format!("#if PLACE\n{function}\n#else\n  {function}\n#endif\n#define VALUE value()\n"));
    let diagnostics = &build(&project, compiled(1).changed(2))["diagnostics"];
    assert_eq!(rows(diagnostics, &["line", "column"]), json!([[4, 26], [2, 24]]));
}

#[test]
fn an_edit_to_a_function_that_is_never_called_costs_no_compile_unless_dxc_objects() {
    let project = storing(TARGET, "");
    let header = "#pragma dxc diagnostic ignored \"-Wconversion\"\n#define VALUE 1\n\
        float idle(float x) {\n    return x + float2(2, VALUE);\n}\n";
    project.write(HEADER, header);
    build(&project, compiled(1).changed(1));
    project.edit(HEADER, "(2,", "(3,");
    build(&project, compiled(0));
    project.edit(HEADER, "return", "x == 1; return");
    assert_eq!(build(&project, compiled(1))["diagnostics"][0]["line"], 4);
    project.edit(HEADER, "x == 1;", "oops;");
    project.build(compiled(1).failed(1));
}

#[test]
fn a_macro_counts_wherever_dxc_can_come_to_its_name() {
    for (axis, header) in [
        ("LEVEL_2 = [1, 2]", "#define JOIN(a, b) a##b\n#define VALUE JOIN(LEVEL_, 2)\n"),
        ("ORDER = ['row_major', 'column_major']", "#pragma pack_matrix(ORDER)\nfloat2x2 m;\n#define VALUE m[0][1]\n"),
        (
            "ORDER = ['row_major', 'column_major']",
            "#define P(x) _Pragma(#x)\nP(pack_matrix(ORDER))\nfloat2x2 m;\n#define VALUE m[0][1]\n",
        ),
    ] {
        let project = storing(TARGET, &format!("axes.{axis}"));
        project.write(HEADER, header);
        assert_eq!(project.run("build --json --verify -j 1").json()["mismatched"], 0, "{header}");
    }
}

#[test]
fn generated_sources_give_what_a_compile_of_each_variant_gives() {
    crate::differential::assert_shortcuts_hold(Language::HlslForDxc, &format!("compiler = 'dxc'\n{TARGET}"));
}

#[test]
fn a_subscriber_gets_new_code_and_hears_of_a_new_layout() {
    let project = storing(TARGET, "");
    crate::block_on(async {
        let mut config = project.config();
        config.project.tools.get_or_insert_default().dxc = tools::dxc_folder().display().to_string();
        let client = Client::connect(config).await.unwrap();
        let mut subscription = client.subscribe([VariantName::new("a")]);
        subscription.next().await.unwrap();
        for (path, from, to, moves_a_slot) in [(HEADER, "1", "2", false), ("src/a.hlsl", "u0", "u3", true)] {
            project.edit(path, from, to);
            let change = subscription.next().await.unwrap().changes.remove(0);
            assert_eq!((change.shader.code, change.layout_changed), (project.get("a"), moves_a_slot));
        }
    });
}

#[test]
fn a_function_that_an_attribute_names_in_pieces_is_called() {
    for name in [r#""fac" "tors""#, r#""factor\163""#] {
        let source = format!(
            "struct Patch {{ float edges[3] : SV_TessFactor; float inside : SV_InsideTessFactor; }};
            Patch factors() {{ return (Patch)2; }}
            [domain(\"tri\")] [partitioning(\"integer\")] [outputtopology(\"triangle_cw\")] [outputcontrolpoints(3)]
            [patchconstantfunc({name})] float4 main(uint id : SV_OutputControlPointID) : POSITION {{ return id; }}"
        );
        let project = super::project(TARGET, "stage = 'tess_control'\nentry = 'main'", &source);
        build(&project, compiled(1).changed(1));
        project.edit("src/a.hlsl", "(Patch)2", "(Patch)3");
        build(&project, compiled(1).changed(1));
    }
}
