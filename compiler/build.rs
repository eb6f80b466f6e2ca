//! Hashes this crate's code into the toolchain's identity, so that separately built binaries share a cache
//! exactly when they compile alike. Comments and spacing are left out.

use std::error::Error;

use proc_macro2::{TokenStream, TokenTree};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo:rerun-if-changed=src");
    let mut hasher = blake3::Hasher::new();
    for entry in walkdir::WalkDir::new("src").sort_by_file_name() {
        let entry = entry?;
        if entry.path().extension().is_some_and(|extension| extension == "rs") {
            // A checkout on Windows may have other line ends.
            let text = std::fs::read_to_string(entry.path())?.replace("\r\n", "\n");
            // The compiler has a better message for a file that can't be lexed.
            let tokens = without_docs(text.parse().unwrap_or_default());
            hasher.update(blake3::hash(tokens.to_string().as_bytes()).as_bytes());
        }
    }
    println!("cargo:rustc-env=SHADERD_COMPILER_SOURCES={}", hasher.finalize());
    Ok(())
}

/// The lexer turns a doc comment into `#[doc = "…"]` or `#![doc = "…"]`.
fn without_docs(tokens: TokenStream) -> TokenStream {
    let is_doc = |group: &proc_macro2::Group| {
        let mut inside = group.stream().into_iter().map(|token| token.to_string());
        inside.next().as_deref() == Some("doc") && inside.next().as_deref() == Some("=")
    };
    let mut kept = Vec::new();
    for token in tokens {
        match token {
            TokenTree::Group(group) if group.delimiter() == proc_macro2::Delimiter::Bracket && is_doc(&group) => {
                kept.pop_if(|last| matches!(last, TokenTree::Punct(mark) if mark.as_char() == '!'));
                kept.pop();
            }
            TokenTree::Group(group) => {
                kept.push(proc_macro2::Group::new(group.delimiter(), without_docs(group.stream())).into());
            }
            other => kept.push(other),
        }
    }
    kept.into_iter().collect()
}
