//! The scanners on random text. They run in the daemon, where a panic or a wrong answer is not contained.

use std::sync::Arc;

use proptest::prelude::*;

use crate::languages::glsl::DeadCode;
use crate::languages::{glsl, hlsl};
use crate::source::OneFile;
use crate::{Compiler, FrontOptions, Glslang, Message, ProjectPath, Request, Source, Stage, Version};

/// Fragments of every language, and what breaks a lexer.
const SOUP: &str = r#"(#(define|undef|if|ifdef|elif|else|endif|include|pragma shader_stage|line|version) ?|\n|\n|\\\n|[ (){}\[\]<>;,=#"\\.@é]|##|/\*|\*/|//|A|B|F\(|x|0x|1e\+|defined|void f\(\) \{|int |struct |main|fn |@(if|elif|else|vertex)|\[shader\("pixel"\)\]|\[numthreads\()*"#;

/// Lines that mostly make a valid shader. No two definitions differ in spacing alone, which only glslang refuses.
const LINE: &str = r"(#define [AB] ([AB0-2]|F\([AB1]\)|\([AB1] [-+*<] [AB2]\))|#undef [AB]|#define F\(x\) (x|x\+[AB]|x ?## ?1)|data (\+|-|\*)= ?([AB1]|F\([AB2]\));( // c| /\* c \*/)?)\n";
const CONDITION: &str = r"#(ifdef [AB]|ifndef (A|GL_EXT_x|VULKAN)|if (!?defined\(?[AB]\)?|[AB0-2]|F\(A\)|__VERSION__)( ?(&&|\|\||==|<|-|%) ?[AB0-2]){0,2})\n";

fn options() -> FrontOptions {
    let version = Version { minor: 0 };
    FrontOptions { stage: Stage::Compute, entry: "main".into(), vulkan: version, spirv: version, debug: false }
}

fn only_file(source: Arc<Source>) -> OneFile {
    OneFile { path: request().source, source }
}

fn request() -> Request {
    Request { source: ProjectPath::verbatim("a.comp"), ..Request::default() }
}

fn body() -> impl Strategy<Value = String> {
    LINE.prop_recursive(3, 12, 4, |inner| {
        let block = prop::collection::vec(inner, 0..4).prop_map(|lines| lines.concat());
        prop_oneof![
            block.clone(),
            (CONDITION, block.clone(), "#else\n|#elif B\n|", block)
                .prop_map(|(test, then, word, other)| format!("{test}{then}{word}{other}#endif\n")),
        ]
    })
}

proptest! {
    #[test]
    fn any_text_is_scanned_and_its_messages_are_placed_in_it(text in SOUP) {
        let source = std::sync::Arc::new(Source::new(format!("#version 450\n{text}").into()));
        crate::survey_of_all_glsl_variants(&request(), &mut only_file(source.clone()));
        for declared in hlsl::attributes::survey(&hlsl::words::split(&text)).declared {
            assert!(declared.entry.name.split('.').all(|part| text.contains(part)));
        }
        crate::source_macro_tokens(&source);
        if let Some(unit) = glsl::slice(&request(), glsl::IncludeRules::USUAL, &mut only_file(source.clone())) {
            let unit_text = unit.text();
            glsl::added_by_macros(&unit_text.defines, &unit_text.code);
            if let Some(dead) = DeadCode::find(&unit_text) {
                (0..dead.digests().dead.len()).for_each(|body| _ = dead.check(body));
            }
            for token in 0..=unit_text.code.lines().count() as u32 {
                let placed = unit.locate(&Message { token: Some(token), ..Message::error("") });
                assert!((1..=source.text().lines().count()).contains(&(placed.line as usize)));
            }
        }
    }

    #[test]
    fn a_unit_compiles_to_what_its_source_does(start in "(#define A [0-2]\n)?(#define B [0-2]\n)?(#define F[(]x[)] x\n)?", body in body()) {
        let text = format!("#version 450\n{start}layout(binding = 0) buffer D {{ int data; }};\nvoid main() {{\n{body}}}\n");
        let mut files = only_file(Source::new(text.into()).into());
        let direct = Glslang::Vulkan(Default::default()).compile(&options(), &request(), &mut files).output.map(|parsed| parsed.code);
        if let Some(unit) = glsl::slice(&request(), glsl::IncludeRules::USUAL, &mut files) {
            let glsl::UnitText { defines, code, .. } = unit.text();
            let sliced = Glslang::Vulkan(Default::default()).compile_excerpt(&options(), &crate::Excerpt { defines, code }).output.map(|parsed| parsed.code);
            prop_assert_eq!(sliced.is_some(), direct.is_some());
            prop_assert!(sliced == direct);
        }
    }
}
