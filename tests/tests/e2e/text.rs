use shaderd_tests::{Project, compiled, tools};

use crate::{one_shader, storing, two_shaders};

#[test]
fn files_as_people_save_them_give_the_same_artifact() {
    let utf16 = |text: &str, unit: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{text}").encode_utf16().flat_map(unit).collect::<Vec<u8>>()
    };
    type Form<'a> = &'a dyn Fn(&str) -> Vec<u8>;
    let forms: [Form; 7] = [
        &|text| format!("\u{feff}{text}").into(),
        &|text| text.replace('\n', "\r\n").into(),
        &|text| text.trim_end().into(),
        &|text| utf16(text, u16::to_le_bytes),
        &|text| utf16(&text.replace('\n', "\r\n"), u16::to_be_bytes),
        &|text| [text.as_bytes(), b"// caf\xe9\n"].concat(),
        &|text| format!("{text}/* 着色器 */\n").into(),
    ];
    let expected = two_shaders().clean_build().0;
    for (index, form) in forms.iter().enumerate() {
        let project = two_shaders();
        let files = ["src/a.comp", "lib/outer.glsl", "lib/value.glsl", "shaderd.toml"];
        // The last two forms add a GLSL comment.
        for file in &files[..if index < 5 { 4 } else { 3 }] {
            project.write(file, form(&project.read(file)));
        }
        project.build_with("--no-daemon", compiled(2).changed(2));
        assert!(project.outputs() == expected, "form {index}");
        project.build_with("--no-daemon --debug", compiled(2).changed(2));
    }
}

#[test]
fn utf16_with_no_bom_is_named_as_the_cause() {
    let project = one_shader("", "1");
    project.write("a.comp", storing("1").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>());
    project.run("build").fails(1, &["`a.comp`", "UTF-16 with no BOM"]);
}

#[test]
fn a_value_with_spaces_commas_and_parentheses_stays_intact() {
    let defined = one_shader("defines = { V = 'int(vec3(1, 42.5, 0).y)' }", "V");
    assert_eq!(defined.get("a"), one_shader("", "42").get("a"));
}

#[test]
fn a_define_cannot_reach_past_its_line() {
    for (define, complaint) in [
        (r#"V = "1\n#error injected""#, "does not end on its line"),
        (r"V = '1 \'", "does not end on its line"),
        ("V = '1 /*'", "does not end on its line"),
        ("'A B' = 1", "`A B` is not a macro name"),
    ] {
        one_shader(&format!("defines = {{ {define} }}"), "1")
            .run("build --no-daemon")
            .fails(2, &[complaint, "shaderd.toml:4"]);
    }
}

#[test]
fn a_space_before_a_macros_parenthesis_is_no_mere_spacing() {
    let project = two_shaders();
    project.write("lib/value.glsl", "#define VALUE (1)\n");
    project.build(compiled(2).changed(2));
    project.write("lib/value.glsl", "#define VALUE(1)\n");
    project.build(compiled(1).failed(1));
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs SPIRV-Tools")]
fn spaces_and_accents_in_every_path() {
    let project = Project::new("");
    project.write(
        "mon projet é/shaderd.toml",
        "project = { include = ['en-têtes ici'], out = 'sortie ü' }\n[[shader]]\nsource = 'ç à/*.comp'",
    );
    project.write("mon projet é/ç à/ñ 1.comp", storing("V").replace("layout", "#include \"é è.glsl\"\nlayout"));
    project.write("mon projet é/en-têtes ici/é è.glsl", "#define V 1\n");
    for debug in ["--debug=false", "--debug"] {
        shaderd_tests::Run::of(project.command("build").args([debug, "-C", "mon projet é"])).success();
        tools::validate(&project.path("mon projet é/sortie ü/spirv/ç à/ñ 1.comp.spv"), "vulkan1.2").success();
    }
}

#[test]
fn comments_and_spacing_compile_nothing_unless_positions_reach_the_code() {
    let project = two_shaders();
    project.build(compiled(2).changed(2));
    project.edit("src/a.comp", "void main() {", "// A comment.\nvoid\nmain ( )\n{");
    project.build(compiled(0));

    project.edit("lib/value.glsl", "1", "__LINE__");
    project.build(compiled(1).changed(1));
    project.edit("src/a.comp", "// A comment.", "// A\n// longer one.");
    project.build(compiled(1).changed(1));
    project.assert_outputs_are_clean();
}
