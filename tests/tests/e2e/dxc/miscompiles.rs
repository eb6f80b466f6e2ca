//! What DXC compiles wrongly is refused, and its near kin is not. Each fault is first shown in DXC alone.

use shaderd_tests::{Project, compiled};

use super::{directly, project};

fn storing(declarations: &str, body: &str) -> Project {
    let source = format!(
        "RWStructuredBuffer<float> o;\n{declarations}\n[numthreads(1, 1, 1)] void main(uint i : SV_GroupIndex) {{ {body} }}"
    );
    project("format = 'dxil'\nenable_16bit_types = true", "", &source)
}

/// The place that DXC's one load reads, as the two operands after its handle.
fn loaded_place(project: &Project) -> String {
    let code = String::from_utf8(directly(project, "a.txt", "-T cs_6_2 -enable-16bit-types")).unwrap();
    let load = code.lines().find(|line| line.contains(" = call ") && line.contains("Load")).unwrap();
    Vec::from_iter(load.split(')').next().unwrap().split(", ").skip(2).take(2)).join(", ")
}

fn judge(declarations: &str, words: &[&str], refused: &[&str], built: &[&str]) {
    for body in refused {
        storing(declarations, body).run("build").fails(1, words);
    }
    let blocks = String::from_iter(built.iter().map(|body| format!("{{ {body} }}\n")));
    storing(declarations, &blocks).build(compiled(1).changed(1));
}

#[test]
fn an_array_of_matrices_is_not_copied_whole_to_the_other_order() {
    let declarations = "
        struct Light { float x; row_major float2x4 rows[2][2]; float2x4 columns[2]; };
        cbuffer C { row_major float2x4 a[2]; };
        RWStructuredBuffer<Light> lights;
        static float2x4 global[2];
        static const row_major float2x2 ROWS[2] = { 1, 2, 3, 4, 5, 6, 7, 8 };
        static const float2x2 COLUMNS[2] = { 1, 2, 3, 4, 5, 6, 7, 8 };
        typedef float2x4 Pair[2];
        Pair get() { return a; }
        float pick(float2x4 pair[2], uint i) { return pair[i][0][1]; }
        float uncalled() { float2x4 c[2] = a; return c[1][0][1]; }";
    let copy = "float2x4 c[2] = a; o[0] = c[1][0][1];";
    // Row 0 of the second matrix is in register 2.
    assert_eq!(loaded_place(&storing(declarations, copy)), "i32 3");
    let refused = [
        copy,
        "global = lights[0].rows[i]; o[0] = global[1][0][1];",
        "lights[0].columns = a;",
        "o[0] = get()[1][0][1];",
        "float2x4 c[2] = a; o[0] = pick(c, i);",
        "float2x2 c[2] = ROWS; o[0] = c[1][0][1];",
        "row_major float2x2 c[2] = COLUMNS; o[0] = c[1][0][1];",
    ];
    let built = [
        "row_major float2x4 c[2] = a; o[0] = c[1][0][1]; lights[1].rows[i] = c;",
        "float2x4 c[2]; c[0] = a[0]; c[1] = a[1]; lights[0].columns = c;",
        "row_major float2x2 r[2] = ROWS; float2x2 c[2] = COLUMNS; o[4] = r[i][0][1] + c[i][0][1];",
        "o[1] = pick(a, i) + pick(lights[2].columns, i);",
        "Light light = lights[3]; global = light.columns; o[2] = global[1][0][1] + light.rows[i][0][0][1];",
        "const row_major float2x4 c[2] = { (float2x4)1, (float2x4)2 }; o[3] = c[i][0][1];",
    ];
    judge(declarations, &["[unsupported]", "copy each matrix"], &refused, &built);
}

#[test]
fn a_constant_struct_does_not_wrap_an_array_of_the_other_order() {
    let wrapped = |order: &str| {
        let constant = "static const Wrapper VIEW = { a };";
        let declarations =
            format!("cbuffer C {{ row_major float4x4 a[2]; }}; struct Wrapper {{ {order} float4x4 m[2]; }};");
        storing(&(declarations + constant), "o[0] = VIEW.m[1][1][2];")
    };
    wrapped("").run("build").fails(1, &["[unsupported]", "copy each matrix"]);
    wrapped("row_major").build(compiled(1).changed(1));
}

#[test]
fn a_table_has_the_order_of_the_manifest() {
    let source = "RWStructuredBuffer<float> o; static const float2x2 TABLE[2] = { 1, 2, 3, 4, 5, 6, 7, 8 };
        [numthreads(1, 1, 1)] void main() { row_major float2x2 c[2] = TABLE; o[0] = c[1][0][1]; }";
    project("format = 'dxil'\nmatrix_order = 'row'", "", source).build(compiled(1).changed(1));
}

#[test]
fn a_library_is_not_refused_for_a_function_that_nothing_calls() {
    let library = |value: &str| {
        let source = format!(
            r#"RWStructuredBuffer<float> o : register(u0);
            cbuffer C : register(b0) {{ row_major float4x4 a[2]; }};
            float copied() {{ float4x4 c[2] = a; return c[1][1][2]; }}
            [shader("raygeneration")] void main() {{ o[0] = {value}; }}"#
        );
        project("format = 'dxil'", "", &source)
    };
    library("a[1][1][2]").build(compiled(1).changed(1));
    library("copied()").run("build").fails(1, &["[unsupported]", "copy each matrix"]);
}

#[test]
fn a_copy_of_an_array_counts_as_inside_its_buffer() {
    let declarations = "struct S { float4x4 m[2]; half4x4 h[2]; }; ByteAddressBuffer b; StructuredBuffer<S> s;
        float pick(S x) { return x.m[1][1][2]; }";
    let copy = "S x = b.Load<S>(0); o[0] = x.m[1][1][2];";
    // That element is at 100.
    assert_eq!(loaded_place(&storing(declarations, copy)), "i32 64, i32 undef");
    storing(declarations, copy).run("build").fails(1, &["in `main`", "`Load<T>`"]);
    storing(declarations, "o[0] = pick(b.Load<S>(0));").run("build").fails(1, &["in `pick`", "`Load<T>`"]);
    let built = ["S x = b.Load<S>(0); float4x4 m = x.m[1]; o[0] = m[1][2];", "o[1] = pick(s[0]);"];
    judge(declarations, &["16-bit matrix"], &["half4x4 h[2] = s[0].h; o[0] = h[1][1][2];"], &built);
}

#[test]
fn an_array_is_not_copied_to_the_other_order_between_stages() {
    let source = |order: &str| {
        format!(
            r#"[shader("vertex")] float4 main(row_major float4x4 a[2] : A, out {order} float4x4 b[2] : B) : SV_Position {{
                b = a; return 0; }}"#
        )
    };
    project("format = 'dxil'", "", &source("")).run("build").fails(1, &["[unsupported]", "copy each matrix"]);
    project("format = 'dxil'", "", &source("row_major")).build(compiled(1).changed(1));
}

#[test]
fn a_16_bit_matrix_is_not_indexed_inside_a_structured_buffer() {
    let declarations = "
        struct S { half2x3 m; float2x3 wide; half last() { return m[1][2]; } };
        RWStructuredBuffer<S> s;
        StructuredBuffer<int16_t2x3> whole;
        cbuffer C { S uniforms; };";
    let element = "o[0] = s[0].m[1][2];";
    // The last of six halves is at 10.
    assert_eq!(loaded_place(&storing(declarations, element)), "i32 0, i32 20");
    let refused =
        [element, "s[i].m._m12 = 1;", "o[0] = whole[0][i].z;", "o[0] = s.Load(0).m[1].z;", "o[0] = s[0].last();"];
    let built = [
        "half2x3 m = s[0].m; o[0] = m[1][2];",
        "S copy = s[1]; o[1] = copy.last();",
        "o[2] = s[2].wide[1][2] + s.Load(3).wide[1][2] + uniforms.m[1][2];",
    ];
    judge(declarations, &["[unsupported]", "16-bit matrix"], &refused, &built);

    let padded = "StructuredBuffer<min16float2x3> s; RWStructuredBuffer<float> o;
        [numthreads(1, 1, 1)] void main() { o[0] = s[0][1][2]; }";
    project("format = 'dxil'", "", padded).build(compiled(1).changed(1));
}

#[test]
fn the_hlsl_that_slang_writes_is_checked_too() {
    let slang = |body: &str| {
        Project::new(&format!(
            "--- shaderd.toml\ntargets.d3d = {{ format = 'dxil', version = '6.2' }}\n[[shader]]\nsource = 'a.slang'
            --- a.slang
            struct S {{ half2x3 m; }}
            StructuredBuffer<S> s;
            RWStructuredBuffer<float> o;
            [numthreads(1, 1, 1)] void main() {{ {body} }}"
        ))
    };
    // Slang leaves such a variable out.
    slang("half2x3 m = s[0].m; o[0] = m[1][2];").run("build").fails(1, &["[unsupported]", "a 32-bit type"]);
    slang("float2x3 m = s[0].m; o[0] = m[1][2];").build(compiled(1).changed(1));
}

#[test]
fn a_matrix_is_not_indexed_in_what_a_byte_address_buffer_returns() {
    let declarations = "struct S { float2x3 m; float4 v; }; ByteAddressBuffer b;";
    let element = "o[0] = b.Load<S>(100).m[1][2];";
    // The last of six floats is at 120.
    assert_eq!(loaded_place(&storing(declarations, element)), "i32 100, i32 undef");
    let built = [
        "S s = b.Load<S>(100); o[0] = s.m[1][2];",
        "float2x3 m = b.Load<S>(200).m; o[1] = m._m12;",
        "o[2] = b.Load<float2x3>(300)[1][2] + b.Load<S>(400).v.z;",
    ];
    judge(declarations, &["[unsupported]", "`Load<T>`"], &[element, "o[0] = b.Load<S>(0).m._m12;"], &built);
}
