//! Embedded code, found by programs that rustc, gcc and g++ have compiled.

use shaderd_tests::Project;

use crate::bindings::{run_c_with, run_rust_with};

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs a C compiler and rustc")]
fn each_key_finds_its_own_code_and_equal_code_is_stored_once() {
    let project = Project::new(&format!(
        r#"
        --- shaderd.toml
        targets = {{ vk = {{}}, metal.format = "msl" }}
        [[shader]]
        name = "a"
        source = "a.comp"
        axes = {{ IDLE = [false, true], N = [3, 1, 2] }}
        exclude = [{{ IDLE = true, N = 1 }}]
        [[shader]]
        name = "plain"
        source = "a.comp"
        targets = ["vk"]
        defines = {{ N = 1 }}
        --- a.comp
        {}"#,
        crate::storing("N")
    ));
    let sum = |arguments: &str| {
        let code = project.get(arguments);
        format!(
            "{} {}",
            code.len(),
            code.iter().fold(0u32, |sum, byte| sum.wrapping_mul(31).wrapping_add(u32::from(*byte)))
        )
    };
    let expected =
        format!("{} main\n{} main0\n{} main\n", sum("a --target vk -D N=2"), sum("a --target metal"), sum("plain"));

    let rust = r#"
        fn show(bytes: &[u8], entry: &str) {
            println!("{} {} {entry}", bytes.len(), bytes.iter().fold(0u32, |sum, byte| sum.wrapping_mul(31).wrapping_add(u32::from(*byte))));
        }
        let show_words = |code: _embedded::Code<u32>| show(&Vec::from_iter(code.data.iter().flat_map(|word| word.to_le_bytes())), code.entry_point);
        show_words(a::code_vk(a::Key { idle: a::Idle::True, n: a::N::_2 }).unwrap());
        let metal = a::code_metal(a::Key::default()).unwrap();
        show(metal.data, metal.entry_point);
        show_words(plain::code());
        assert!(a::code_vk(a::Key { idle: a::Idle::True, n: a::N::_1 }).is_none() && metal.data.as_ptr().addr() % 16 == 0);"#;
    assert_eq!(run_rust_with("embed", &project, rust), expected);
    assert_eq!(project.read("host/bindings.rs").matches("pub static CODE_").count(), 6);

    let c = r#"
        a_Key second = {A_IDLE_TRUE, A_N_2}, usual = {A_IDLE_FALSE, A_N_3}, excluded = {A_IDLE_TRUE, A_N_1};
        const shaderd_code all[] = {a_code_vk(second), a_code_metal(usual), plain_code()};
        for (int each = 0; each < 3; each++) {
            uint32_t sum = 0;
            for (size_t at = 0; at < all[each].size; at++) sum = sum * 31 + ((const unsigned char*)all[each].data)[at];
            printf("%zu %u %s\n", all[each].size, sum, all[each].entry_point);
            assert((uintptr_t)all[each].data % 16 == 0);
        }
        assert(a_code_vk(excluded).data == NULL && ((const char*)all[1].data)[all[1].size] == 0);"#;
    assert_eq!(run_c_with("embed", &project, c), expected);

    let before = project.read("host/bindings.h");
    project.run("embed --lang c -o host/bindings.h --depfile host/d").success();
    assert!(project.read("host/d").starts_with("host/bindings.h: ") && project.read("host/d").contains("a.comp"));
    project.edit("a.comp", "= N", "= oops");
    project.run("embed --lang c -o host/bindings.h").fails(1, &["oops"]);
    assert_eq!(project.read("host/bindings.h"), before);
}

#[test]
fn nothing_to_embed_is_an_error() {
    let project = Project::new("--- shaderd.toml\nshader = [{ source = '*.comp' }]");
    project.run("embed --lang c").fails(2, &["there is nothing to embed"]);
}
