//! Our own list of passes changes no result: random programs give what glslc's unoptimised code gives.

use fastrand::Rng;
use shaderd_tests::{Project, Run, tools};

/// `@` stands for another expression. `a` and `b` are a function's parameters, and `t` is its array.
const EXPRESSIONS: [&str; 10] = [
    "(@ + @)",
    "(@ * 3u ^ @)",
    "(@ >> (@ & 7u))",
    "uint(int(@))",
    "uint(int(@) >> 2)",
    "(@ > @ ? @ : 5u)",
    "floatBitsToUint(uintBitsToFloat(@ & 0xffffu | 0x3f800000u))",
    "uvec3(@, @, 9u).zyx[@ % 3u]",
    "t[@ & 3u]",
    "data.words[@ & 15u]",
];
const LEAVES: [&str; 7] = ["a", "b", "total", "t[1]", "2u", "data.words[3]", "pair.second"];

/// `#` stands for another statement.
const STATEMENTS: [&str; 8] = [
    "[[unroll]] for (uint i = 0; i < 4; i++) { t[i] += i * @; # }",
    "for (uint i = 0; i < (@ & 3u); i++) { if (@ % 3u == 0) continue; # if (@ % 5u == 0) break; }",
    "if (@ % 2u == 0) { # } else { # }",
    "if (@ % 7u == 0) return @;",
    "switch (@ & 3u) { case 0: # case 1: # break; default: # }",
    "{ uint copy[4] = t; # t[2] = copy[@ & 3u]; }",
    "pair = Pair(pair.second, @);",
    "{ # # }",
];
const SIMPLE_STATEMENTS: [&str; 4] = ["a = @;", "b += @;", "total = total * 31u + @;", "t[0] ^= @;"];

fn expression(random: &mut Rng, depth: u32) -> String {
    let choices: &[&str] = if depth == 0 { &LEAVES } else { &EXPRESSIONS };
    filled(random.choice(choices).unwrap(), random, depth)
}

fn statement(random: &mut Rng, depth: u32) -> String {
    let choices: &[&str] = if depth == 0 { &SIMPLE_STATEMENTS } else { &STATEMENTS };
    filled(random.choice(choices).unwrap(), random, depth)
}

fn filled(pattern: &str, random: &mut Rng, depth: u32) -> String {
    let inner = depth.saturating_sub(1);
    let fill = |character| match character {
        '@' => expression(random, inner),
        '#' => statement(random, inner),
        other => other.to_string(),
    };
    pattern.chars().map(fill).collect()
}

fn program(random: &mut Rng) -> String {
    let mut text = "#version 450
        #extension GL_EXT_control_flow_attributes : require
        layout(binding = 0) readonly buffer Data { uint words[16]; } data;
        layout(binding = 1) buffer Result { uint words[]; } result;
        struct Pair { uint first, second; };
        uint total = 1;\n"
        .to_owned();
    let mut calls = String::new();
    for number in 0..6 {
        let body = filled("# # #", random, 3);
        text += &format!(
            "uint f{number}(uint a, inout uint b) {{ uint t[4] = uint[](a, b, 3, 4); Pair pair = Pair(b, a); {body}
            return a + t[0] + t[1] + t[2] + t[3] + pair.first; }}\n"
        );
        calls +=
            &format!("result.words[at++] = f{number}(data.words[{number}], b) + f{number}({number}u, b) + total;\n");
    }
    text + &format!("void main() {{ uint at = 0, b = data.words[9];\n{calls}}}\n")
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs Mesa")]
fn optimised_code_computes_what_unoptimised_code_does() {
    let project = Project::new("--- shaderd.toml\n[[shader]]\nname = 'a'\nsource = 'a.comp'");
    let mut random = Rng::with_seed(1);
    for _ in 0..crate::rounds(8) {
        project.write("a.comp", program(&mut random));
        project.write("data", Vec::from_iter((0..64).map(|_| random.u8(..))));
        assert_eq!(project.build([1, 1, 0])["diagnostics"], serde_json::json!([]));
        Run::of(tools::command("glslc").args(["a.comp", "-o", "theirs.spv"]).current_dir(&project.root)).success();
        let [ours, layout] = ["artifact", "layout"].map(|key| project.out(project.index()[0][key].as_str().unwrap()));
        let run = |code| {
            let mut dispatch = std::process::Command::new(tools::build_folder().join("dispatch"));
            tools::use_software_drivers(&mut dispatch).args([&code, &layout, &project.path("data")]);
            Run::of(&mut dispatch).success().stdout
        };
        let expected = run(project.path("theirs.spv"));
        assert_ne!(expected[..24], [0; 24]);
        assert!(run(ours) == expected, "{}", project.read("a.comp"));
    }
}
