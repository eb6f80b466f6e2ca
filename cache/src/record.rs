//! What may go into the index, or to a team cache.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Key, KeyHasher};

/// Small plain data. Its encoding names no fields, so bytes of one format could pass for another's. The kind and
/// version are therefore hashed into every key that a record is kept under, and a reader never meets another format.
pub trait Record: Serialize + DeserializeOwned {
    /// No two types share one.
    const KIND: &'static str;
    /// Raise it whenever the fields, or what they mean, change.
    const VERSION: u32;
}

impl Key {
    /// Where a record of this type is really kept.
    pub(crate) fn for_record<R: Record>(self) -> Self {
        let mut hasher = KeyHasher::new(R::KIND);
        hasher.field("version", &R::VERSION.to_le_bytes());
        hasher.field("key", &self.0.0);
        hasher.finish()
    }
}

/// A value as it is stored.
pub fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).expect("records hold only plain data")
}

#[cfg(test)]
pub(crate) mod tests {
    use serde::Deserialize;

    use super::*;

    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    pub struct Number<const VERSION: u32>(pub u8);

    impl<const VERSION: u32> Record for Number<VERSION> {
        const KIND: &'static str = "number";
        const VERSION: u32 = VERSION;
    }
}
