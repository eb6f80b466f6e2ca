//! The text of a manifest's table.

use toml::Value;

/// The lines under a table's heading.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct TableText(pub String);

impl TableText {
    pub fn set(&mut self, key: &str, value: impl Into<Value>) {
        self.0 += &format!("{key} = {}\n", value.into());
    }

    /// An empty table is left out.
    pub fn set_table<'a>(&mut self, key: &str, pairs: impl IntoIterator<Item = (&'a str, Value)>) {
        let table = inline_table(pairs);
        if table.as_table().is_some_and(|table| !table.is_empty()) {
            self.set(key, table);
        }
    }

    /// Each item gets a line.
    pub fn set_long_list(&mut self, key: &str, items: &[Value]) {
        let lines: String = items.iter().map(|item| format!("    {item},\n")).collect();
        self.0 += &format!("{key} = [\n{lines}]\n");
    }
}

pub fn inline_table<'a>(pairs: impl IntoIterator<Item = (&'a str, Value)>) -> Value {
    Value::Table(pairs.into_iter().map(|(key, value)| (key.to_owned(), value)).collect())
}

/// A number only where that spells the same macro. `None` is a macro with no value.
pub fn macro_value(text: Option<&str>) -> Value {
    let Some(text) = text else { return Value::Boolean(true) };
    match text.parse::<i64>() {
        Ok(number) if number.to_string() == text => Value::Integer(number),
        _ => Value::from(text),
    }
}
