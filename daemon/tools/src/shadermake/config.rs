//! Reads a ShaderMake config into the compiles that it asks for.

use indexmap::IndexMap;

/// Braces that are no axis multiply a line. Real configs stay far below this.
const MAX_JOBS: usize = 100_000;
const MAX_NESTING: usize = 256;
const MAX_LINE_BYTES: usize = 16 << 10;

#[derive(Clone, Default)]
pub struct Job {
    pub line: u32,
    pub source: String,
    /// By the short name of each option; the last one given stands.
    pub options: IndexMap<&'static str, String>,
    /// One value, or an axis. `None` for a macro with no value.
    pub defines: IndexMap<String, Vec<Option<String>>>,
    pub unknown: Vec<String>,
}

#[derive(Default)]
pub struct Config {
    pub jobs: Vec<Job>,
    /// Each `#ifdef` that was decided: its line, its macro, and whether that was defined.
    pub conditions: Vec<(u32, String, bool)>,
}

/// An error has its line.
pub fn parse(text: &str, is_defined: impl Fn(&str) -> bool) -> Result<Config, (u32, String)> {
    let (mut config, mut open) = (Config::default(), Vec::<(u32, bool)>::new());
    for (number, line) in (1..).zip(text.lines().map(str::trim)) {
        let is_active = open.iter().all(|(_, taken)| *taken);
        match line.split_whitespace().collect::<Vec<_>>()[..] {
            [] => {}
            _ if line.starts_with("//") => {}
            ["#if", value @ ("0" | "1"), ..] => open.push((number, value == "1")),
            ["#ifdef", name, ..] => {
                config.conditions.extend(is_active.then(|| (number, name.to_owned(), is_defined(name))));
                open.push((number, is_defined(name)));
            }
            [directive @ ("#else" | "#endif"), ..] => {
                let (start, taken) = open.pop().ok_or_else(|| (number, format!("`{directive}` has no `#if`")))?;
                open.extend((directive == "#else").then_some((start, !taken)));
            }
            _ if line.starts_with('#') => {
                return Err((
                    number,
                    "a config has only `#ifdef NAME`, `#if 0`, `#if 1`, `#else` and `#endif`".to_owned(),
                ));
            }
            _ if is_active => add_jobs(line, number, &mut config.jobs).map_err(|problem| (number, problem))?,
            _ => {}
        }
        if open.len() > MAX_NESTING {
            return Err((number, format!("conditions nest more than {MAX_NESTING} deep")));
        }
    }
    open.last().map_or(Ok(config), |(start, _)| Err((*start, "this condition has no `#endif`".to_owned())))
}

/// `-D NAME={a,b}` becomes an axis, and any other braces a job for each of their texts.
fn add_jobs(line: &str, number: u32, jobs: &mut Vec<Job>) -> Result<(), String> {
    if line.len() > MAX_LINE_BYTES {
        return Err(format!("the line is longer than {} KiB", MAX_LINE_BYTES >> 10));
    }
    let mut groups = Vec::new();
    for (open, _) in line.match_indices('{') {
        let close = open
            + line[open..]
                .find('}')
                .filter(|length| !line[open + 1..open + length].contains('{'))
                .ok_or("a `{` is never closed")?;
        groups.extend((!is_axis(&line[..open], &line[open + 1..close], &line[close + 1..])).then_some(open..close + 1));
    }
    let choices: Vec<Vec<&str>> =
        groups.iter().map(|group| line[group.start + 1..group.end - 1].split(',').collect()).collect();
    let count = choices.iter().fold(1, |count: usize, texts| count.saturating_mul(texts.len()));
    if jobs.len().saturating_add(count) > MAX_JOBS {
        return Err(format!("braces expand the config to more than {MAX_JOBS} lines"));
    }
    for mut choice in 0..count {
        let mut expanded = line.to_owned();
        for (group, texts) in groups.iter().zip(&choices).rev() {
            expanded.replace_range(group.clone(), texts[choice % texts.len()]);
            choice /= texts.len();
        }
        jobs.push(job(&expanded, number)?);
    }
    Ok(())
}

/// Whether braces are the whole value of a define.
fn is_axis(before: &str, inside: &str, after: &str) -> bool {
    let mut words = before.split_whitespace().rev();
    let is_define = match (words.next(), words.next()) {
        (Some(name), previous)
            if name.find('=') == Some(name.len() - 1) && !name.contains('}') && before.ends_with('=') =>
        {
            name.starts_with("-D") || matches!(previous, Some("-D" | "--define"))
        }
        _ => false,
    };
    is_define && !inside.contains([' ', '\t', '"']) && after.chars().next().is_none_or(char::is_whitespace)
}

fn job(line: &str, number: u32) -> Result<Job, String> {
    const OPTIONS: [(&str, &str); 7] = [
        ("-T", "--profile"),
        ("-E", "--entryPoint"),
        ("-D", "--define"),
        ("-O", "--optimization"),
        ("-o", "--output"),
        ("-s", "--outputSuffix"),
        ("-m", "--shaderModel"),
    ];
    let mut words = words(line).into_iter();
    let mut job = Job { line: number, source: words.next().unwrap_or_default(), ..Job::default() };
    while let Some(word) = words.next() {
        let (long_name, long_value) = word.split_once('=').unwrap_or((&word, ""));
        let Some(&(short, _)) = OPTIONS.iter().find(|(short, long)| word.starts_with(short) || long_name == *long)
        else {
            job.unknown.push(word);
            continue;
        };
        let value = match word.strip_prefix(short).unwrap_or(long_value) {
            "" => words.next().ok_or_else(|| format!("`{word}` needs a value"))?,
            attached => attached.to_owned(),
        };
        if short != "-D" {
            job.options.insert(short, value);
            continue;
        }
        let (name, text) = value.split_once('=').map_or((value.as_str(), None), |(name, text)| (name, Some(text)));
        let axis = text.and_then(|text| text.strip_prefix('{')?.strip_suffix('}'));
        let values: indexmap::IndexSet<_> =
            axis.map_or_else(|| [text].into(), |axis| axis.split(',').map(Some).collect());
        job.defines.insert(name.to_owned(), values.into_iter().map(|text| text.map(str::to_owned)).collect());
    }
    Ok(job)
}

/// Double quotes keep spaces in a word. `\` escapes nothing, since paths hold it.
fn words(line: &str) -> Vec<String> {
    let mut is_quoted = false;
    let ends_word = |character: char| {
        is_quoted ^= character == '"';
        character.is_whitespace() && !is_quoted
    };
    line.split(ends_word).filter(|word| !word.is_empty()).map(|word| word.replace('"', "")).collect()
}
