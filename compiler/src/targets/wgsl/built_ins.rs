//! naga copies each input to a private variable, and WGSL takes whatever is read from one to differ between invocations.
//! No barrier could then depend on the workgroup's id. So such inputs are handed from function to function instead.

use crate::pattern::pattern;

pub fn pass_as_arguments(mut text: String) -> String {
    if !text.contains("Barrier(") {
        return text;
    }
    let input = pattern!(r"@builtin\((?:workgroup_id|num_workgroups|subgroup_size|num_subgroups)\) (\w+):");
    let inputs = Vec::from_iter(input.captures_iter(&text).map(|found| found[1].to_owned()));
    let Some(entry_start) = text.find("\n@compute") else { return text };
    let function = pattern!(r"(?m)^fn (\w+)\(");
    let functions = Vec::from_iter(function.captures_iter(&text[..entry_start]).map(|found| found[1].to_owned()));
    for input in inputs {
        let copy = text.lines().find_map(|line| line.strip_suffix(&format!(" = {input};")));
        let Some(variable) = copy.map(|line| line.trim().to_owned()) else { continue };
        let declaration = text.lines().find_map(|line| line.strip_prefix(&format!("var<private> {variable}: ")));
        let Some(type_name) = declaration.map(|rest| rest.trim_end_matches(';').to_owned()) else { continue };
        text = text.replace(&format!("var<private> {variable}: {type_name};\n"), "");
        text = text.replace(&format!(" {variable} = {input};"), &format!(" let {variable} = {input};"));
        for name in &functions {
            text = text.replace(&format!(" {name}("), &format!(" {name}({variable}, "));
            text = text.replace(&format!("fn {name}({variable}, "), &format!("fn {name}({variable}: {type_name}, "));
        }
    }
    text.replace(", )", ")")
}
