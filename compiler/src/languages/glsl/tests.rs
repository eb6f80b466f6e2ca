use crate::source::OneFile;
use crate::{ProjectPath, Request, Source};

/// The unit of `body` under a version line, with its lines joined by spaces.
fn unit(body: &str, defines: &[(&str, &str)]) -> Option<String> {
    let defines = defines.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect();
    let request = Request { source: ProjectPath::verbatim("a.comp"), defines, ..Request::default() };
    let source = Source::new(format!("#version 450\n{body}").into());
    let mut file = OneFile { path: request.source.clone(), source: source.into() };
    let text = super::slice(&request, super::IncludeRules::USUAL, &mut file)?.text();
    Some((text.defines + text.code.strip_prefix("#version 450\n")?).replace('\n', " ").trim().to_owned())
}

#[track_caller]
fn check(body: &str, defines: &[(&str, &str)], expected: &str) {
    assert_eq!(unit(body, defines).as_deref(), Some(expected));
}

#[test]
fn comments_and_spacing_vanish_but_token_boundaries_stay() {
    check("a/**/b // c\n a - -b; a--b; 1.5e+3f<<=.5", &[], "a b a - - b ; a -- b ; 1.5e+3f <<= .5");
    check("#define X (1)\n#define Y(a) a\nX Y", &[], "#define X ( 1 ) #define Y( a ) a X Y");
    check("0xE+N 1e+3", &[("N", "1")], "#define N 1 0xE + N 1e+3");
}

#[test]
fn conditions_follow_precedence_and_expand_macros_as_text() {
    for (condition, taken) in [
        ("1 + 2 * 3 == 7", true),
        ("SUM * 2 == 5", true),
        ("0x10 >> 2 == 04 && !defined(OTHER)", true),
        ("defined SUM && OTHER", false),
        ("10 - 3 - 2 != 5 || ~0 > 0", false),
    ] {
        check(
            &format!("#if {condition}\nyes;\n#else\nno;\n#endif"),
            &[("SUM", "1 + 2")],
            if taken { "yes ;" } else { "no ;" },
        );
    }
}

#[test]
fn only_macros_that_can_expand_are_kept() {
    check("#define A B\n#define C D\nA", &[("B", "1"), ("D", "2")], "#define B 1 #define A B A");
    check("#define A 2\nx", &[("A", "1")], "#define A 1 #define A 2 x");
    check("#define J(a) a##1\nJ(B)", &[("B1", "2")], "#define B1 2 #define J(a) a##1 J ( B )");
}

#[test]
fn what_glslang_predefines_is_left_for_it_to_decide() {
    check(
        "#ifdef GL_EXT_x\n#define A\n#elif 0\nno\n#endif\n#ifdef A\nmaybe;\n#endif",
        &[],
        "#ifdef GL_EXT_x #define A #elif 0 #endif #ifdef A maybe ; #endif",
    );
}

#[test]
fn positions_and_faults_are_left_to_glslang() {
    for body in [
        "__LINE__",
        "#define L __LINE__\nL",
        "#line 9",
        "#define S(a) #a\nS(1 + 1)",
        "#error no",
        "#if 1",
        "#if 1\n#else\n#else\n#endif",
        "a\\\nb",
        "// a \\\nb",
        "/* a",
        "it's",
        "#include \"missing\"",
        "#if 0\n5\" long\n#endif",
        "#if 0\n09\n#endif",
        "#if 0\n#include \"a\\b\"\n#endif",
        "#if 0\n## endif\n#endif",
        "#define BAD(a) #b",
        "#extension all : disable",
        "#define J(a, b) a##b\nJ(__LI, NE__)",
    ] {
        assert_eq!(unit(body, &[]), None, "{body}");
    }
    check("#if 0\nit's __LINE__\n#error no\n#include \"missing\"\n#endif\nx", &[], "x");
}

#[test]
fn what_was_dropped_leaves_a_mark_where_glslang_could_notice_it() {
    check("a;\n#if 1\nb;\n#endif\nc;", &[], "a ; b ; c ;");
    check("f(a;\n#undef X\n);", &[], "f ( a ; # // directive ) ;");
    check("#if 1\n1ul;\n#endif\n2;\n#if 0\n#endif\n3ul;", &[], "# // guarded 1ul ; 2 ; # // unguarded 3ul ;");
    check("#define A 1ul\n#define B 1\n#if 1\n#define C 1ul\n#endif", &[], "#define A 1ul");
}
