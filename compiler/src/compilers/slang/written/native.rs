//! Slang's CUDA and C++.

use shaderd_proto::{Binding, BindingKind, Layout};

use super::buffers::adopt_buffer;
use super::prelude;
use crate::compilers::slang::layout::{ENTRY_PARAMETERS, GLOBALS};
use crate::emitted::structs::Structs;
use crate::pattern::pattern;
use crate::{Format, Message};

pub fn adopt(text: &str, format: Format, layout: &mut Layout) -> Result<(), Message> {
    let code = prelude::code_of(text);
    check_images(code, format, layout)?;
    let structs = Structs::read(code, format);
    for (buffer, struct_name) in [(GLOBALS, "GlobalParams_"), (ENTRY_PARAMETERS, "EntryPointParams_")] {
        if let Some(name) = structs.name_starting(struct_name) {
            adopt_buffer(&structs, name, buffer, layout)?;
        }
    }
    if !code.contains("struct GlobalParams_") {
        let is_global = |binding: &&mut Binding| binding.name == GLOBALS || binding.parent.as_deref() == Some(GLOBALS);
        layout.bindings.iter_mut().filter(is_global).for_each(|binding| binding.used = false);
    }
    Ok(())
}

/// Refuses the uses of images for which Slang writes calls to functions that its prelude does not have.
fn check_images(code: &str, format: Format, layout: &Layout) -> Result<(), Message> {
    if format == Format::Cuda {
        let mut calls = code.lines().filter(|line| line.contains("surf"));
        if calls.clone().any(|line| pattern!(r"surf\w+<[a-z]+3 ?>").is_match(line)) {
            return Err(Message::unsupported("CUDA has no storage image of three components", "use four"));
        }
        if calls.any(|line| line.contains("read_convert<")) {
            return Err(Message::unsupported(
                "CUDA can't convert the format of a storage image that it reads",
                "declare no format",
            ));
        }
    }
    for image in
        layout.bindings.iter().filter(|binding| binding.image.as_ref().is_some_and(|image| image.dimension != "buffer"))
    {
        let is_written = image.is(BindingKind::StorageImage);
        if image.count != 1 || !is_indexed(code, &image.name) {
            continue;
        }
        if format == Format::Cuda && is_written {
            return Err(Message::unsupported(
                format!("CUDA has no atomics on the image `{}`", image.name),
                "use a buffer",
            ));
        }
        if format == Format::Cpp && !is_written {
            let problem = format!("Slang's C++ can't read the texture `{}` with `[]`", image.name);
            return Err(Message::unsupported(problem, "call its `Load`"));
        }
    }
    Ok(())
}

fn is_indexed(code: &str, path: &str) -> bool {
    let member = format!("->{}_", path.rsplit('.').next().unwrap_or(path));
    code.split(&member)
        .skip(1)
        .any(|rest| rest.trim_start_matches(|digit: char| digit.is_ascii_digit()).starts_with('['))
}
