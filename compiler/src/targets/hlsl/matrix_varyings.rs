//! Between stages, a matrix takes a semantic for each of HLSL's columns, which are SPIR-V's rows. If those are more than its
//! locations, it would overlap the next varying. So it is declared `row_major`.

use crate::pattern::pattern;

pub fn in_their_locations(text: &str) -> String {
    let wide_matrix = pattern!(
        r"(?m)^(    (?:(?:nointerpolation|noperspective|centroid|sample) )*)((?:half|float|double)(?:2x3|2x4|3x4) )"
    );
    let structs = Vec::from_iter(pattern!(r"(?ms)^struct (\w+)\n\{$.*?^\};").captures_iter(text));
    let mut between_stages = vec!["SPIRV_Cross_Input", "SPIRV_Cross_Output"];
    let mut text = text.to_owned();
    // A struct is declared before those that hold it.
    for found in structs.iter().rev() {
        if between_stages.contains(&&found[1]) {
            let whole = found.get(0).expect("a match has a whole");
            between_stages.extend(whole.as_str().split_whitespace());
            text.replace_range(whole.range(), &wide_matrix.replace_all(whole.as_str(), "${1}row_major $2"));
        }
    }
    with_arrays_copied_by_element(&text)
}

/// DXC garbles an array of matrices that is copied whole to one of the other order.
fn with_arrays_copied_by_element(text: &str) -> String {
    let arrays = pattern!(r"row_major \w+ (\w+)((?:\[\d+\])+) : TEXCOORD");
    let copy = pattern!(r"(?m)^( +)(\S+) = (\S+);\n");
    arrays.captures_iter(text).fold(text.to_owned(), |text, array| {
        let lengths = array[2].split(['[', ']']).filter_map(|length| length.parse::<u32>().ok());
        let elements = lengths.fold(vec![String::new()], |outer, length| {
            outer.iter().flat_map(|outer| (0..length).map(move |index| format!("{outer}[{index}]"))).collect()
        });
        let is_array = |side: &str| side.starts_with("stage_") && side.ends_with(&format!(".{}", &array[1]));
        let by_element = |found: &regex_lite::Captures| {
            let (whole, [indent, to, from]) = found.extract();
            if is_array(to) || is_array(from) {
                elements.iter().fold(String::new(), |lines, at| format!("{lines}{indent}{to}{at} = {from}{at};\n"))
            } else {
                whole.to_owned()
            }
        };
        copy.replace_all(&text, by_element).into_owned()
    })
}
