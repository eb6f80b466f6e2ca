//! What a warm worker keeps of earlier compiles. Whoever uses a value must first check all that it was made from.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::rc::Rc;

thread_local! {
    /// Rises each time that everything is to be forgotten.
    static GENERATION: Cell<u64> = const { Cell::new(0) };
}

/// Makes this thread compile as a fresh one would.
pub fn forget_earlier_compiles() {
    GENERATION.set(GENERATION.get() + 1);
}

/// A small cache for a `thread_local!`. Past either of its limits, it drops the values that were used longest ago.
pub struct Kept<T> {
    max_count: usize,
    max_bytes: usize,
    generation: Cell<u64>,
    /// The values with their sizes. The one used last is at the front.
    values: RefCell<VecDeque<(Rc<T>, usize)>>,
}

impl<T> Kept<T> {
    pub const fn new(max_count: usize, max_bytes: usize) -> Self {
        Self { max_count, max_bytes, generation: Cell::new(0), values: RefCell::new(VecDeque::new()) }
    }

    pub fn find(&self, mut fits: impl FnMut(&T) -> bool) -> Option<Rc<T>> {
        let mut values = self.current();
        let position = values.iter().position(|(value, _)| fits(value))?;
        let found = values.remove(position)?;
        values.push_front(found);
        Some(values[0].0.clone())
    }

    pub fn add(&self, value: T, bytes: usize) -> Rc<T> {
        let value = Rc::new(value);
        let mut values = self.current();
        values.push_front((value.clone(), bytes));
        while values.len() > self.max_count || values.iter().map(|(_, bytes)| bytes).sum::<usize>() > self.max_bytes {
            values.pop_back();
        }
        value
    }

    /// Visits the values from the most recently used one on.
    pub fn retain(&self, mut is_kept: impl FnMut(&T) -> bool) {
        self.current().retain(|(value, _)| is_kept(value));
    }

    fn current(&self) -> std::cell::RefMut<'_, VecDeque<(Rc<T>, usize)>> {
        if self.generation.replace(GENERATION.get()) != GENERATION.get() {
            self.values.take();
        }
        self.values.borrow_mut()
    }
}

#[test]
fn it_drops_what_was_used_longest_ago_and_forgets_when_told() {
    let kept = Kept::new(2, 10);
    let has = |wanted: char| kept.find(|value| *value == wanted).is_some();
    kept.add('a', 1);
    kept.add('b', 1);
    assert!(has('a'));
    kept.add('c', 1);
    assert_eq!(['b', 'a', 'c'].map(has), [false, true, true]);
    kept.add('d', 10);
    assert_eq!(['c', 'd'].map(has), [false, true]);
    forget_earlier_compiles();
    assert!(!has('d'));
}
