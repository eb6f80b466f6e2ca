//! A shader's permutations: counted and searched without enumerating them.

use std::collections::{BTreeMap, HashMap};

use shaderd_compiler::Request;

use super::manifest::{DefineValue, is_identifier};
use crate::error::{Error, Result};

/// Counting under arbitrary exclusions is exponential at worst. Real rules need a tiny fraction of this.
const MAX_COUNTING_STEPS: usize = 5_000_000;

/// The index of a value on each axis.
pub type Point = Box<[u32]>;

#[derive(Debug, PartialEq, Eq)]
pub struct Axis {
    pub name: String,
    pub kind: AxisKind,
    pub values: Vec<DefineValue>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AxisKind {
    Macro,
    Constant,
    Type,
}

impl Axis {
    pub fn position(&self, label: &str) -> Result<u32> {
        let labels = || self.values.iter().map(|value| value.label.as_str());
        let position = labels().position(|known| known == label);
        position
            .map(|index| index as u32)
            .ok_or_else(|| Error::unknown(&format!("{} value", self.name), label, labels()))
    }
}

/// Excludes the points that have, on each of these axes, one of these values.
pub type Exclusion = BTreeMap<usize, Vec<u32>>;

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Space {
    pub axes: Vec<Axis>,
    pub exclusions: Vec<Exclusion>,
}

impl Space {
    pub fn axis(&self, name: &str) -> Result<usize> {
        let names = || self.axes.iter().map(|axis| axis.name.as_str());
        names().position(|known| known == name).ok_or_else(|| Error::unknown("axis", name, names()))
    }

    pub fn has_axis(&self, name: &str) -> bool {
        self.axes.iter().any(|axis| axis.name == name)
    }

    /// Axes that are left out take their first value.
    pub fn point(&self, permutation: &BTreeMap<String, String>) -> Result<Point> {
        let mut point = vec![0; self.axes.len()];
        for (name, label) in permutation {
            let axis = self.axis(name)?;
            point[axis] = self.axes[axis].position(label)?;
        }
        let Some(rule) =
            self.exclusions.iter().find(|rule| rule.iter().all(|(axis, values)| values.contains(&point[*axis])))
        else {
            return Ok(point.into());
        };
        let pairs = self.settings(&point).enumerate().filter(|(axis, _)| rule.contains_key(axis));
        let pairs: Vec<_> = pairs.map(|(_, (name, value))| format!("{name}={}", value.label)).collect();
        Err(Error::invalid(format!("the manifest excludes {}", pairs.join(" with "))).hint("pick other values"))
    }

    pub fn settings<'a>(&'a self, point: &'a [u32]) -> impl Iterator<Item = (&'a str, &'a DefineValue)> {
        self.axes.iter().zip(point).map(|(axis, index)| (axis.name.as_str(), &axis.values[*index as usize]))
    }

    pub fn apply(&self, point: &[u32], request: &mut Request) {
        for (Axis { name, kind, values }, index) in self.axes.iter().zip(point) {
            let DefineValue { label, text } = &values[*index as usize];
            match (kind, &text.clone().or_else(|| request.text_of_false.clone())) {
                (AxisKind::Constant, _) => {
                    request.constants.insert(name.clone(), label.clone());
                }
                (AxisKind::Type, _) => request.types.push((name.clone(), label.clone())),
                (AxisKind::Macro, None) => {
                    request.defines.remove(name);
                }
                (AxisKind::Macro, Some(text)) => {
                    request.defines.insert(name.clone(), text.clone());
                    if values[*index as usize].text.is_some() && is_identifier(text) {
                        request.defines.insert(format!("{name}_{text}"), "1".to_owned());
                    }
                }
            }
        }
    }

    /// The number of points, or `u64::MAX` if there are more.
    pub fn count(&self) -> Result<u64> {
        Search::new(self).count(0, &self.all_rules())
    }

    /// Every point, with the last axis changing fastest.
    pub fn points(&self) -> Result<Vec<Point>> {
        let mut points = Vec::new();
        Search::new(self).collect(&mut Vec::new(), &self.all_rules(), &mut points)?;
        Ok(points)
    }

    /// The first point, and then each that differs from it on one axis. The exclusions are not asked.
    pub fn samples(&self) -> impl Iterator<Item = Point> {
        let first: Point = vec![0; self.axes.len()].into();
        let steps = self
            .axes
            .iter()
            .enumerate()
            .flat_map(|(axis, each)| (1..each.values.len()).map(move |value| (axis, value)));
        std::iter::once(first.clone()).chain(steps.map(move |(axis, value)| {
            let mut point = first.clone();
            point[axis] = value as u32;
            point
        }))
    }

    /// The point with the same macros, and with the first value of each other axis.
    pub fn without_link_time_axes(&self, point: &[u32]) -> Point {
        self.axes.iter().zip(point).map(|(axis, value)| if axis.kind == AxisKind::Macro { *value } else { 0 }).collect()
    }

    fn all_rules(&self) -> Vec<usize> {
        (0..self.exclusions.len()).collect()
    }
}

/// Picks a value for one axis after another, keeping the list of rules that could still match.
struct Search<'a> {
    space: &'a Space,
    counts: HashMap<(usize, Vec<usize>), u64>,
    steps: usize,
}

impl<'a> Search<'a> {
    fn new(space: &'a Space) -> Self {
        Self { space, counts: HashMap::new(), steps: 0 }
    }

    /// The rules that could still match once `axis` has `value`; `None` if one then does.
    fn narrow(&self, rules: &[usize], axis: usize, value: u32) -> Option<Vec<usize>> {
        let mut remaining = Vec::new();
        for &index in rules {
            let rule = &self.space.exclusions[index];
            if rule.get(&axis).is_some_and(|values| !values.contains(&value)) {
                continue;
            }
            if rule.last_key_value().is_none_or(|(last_axis, _)| *last_axis <= axis) {
                return None;
            }
            remaining.push(index);
        }
        Some(remaining)
    }

    fn count(&mut self, axis: usize, rules: &[usize]) -> Result<u64> {
        let rest = &self.space.axes[axis..];
        if rules.is_empty() {
            return Ok(rest.iter().fold(1, |count: u64, axis| count.saturating_mul(axis.values.len() as u64)));
        }
        if let Some(count) = self.counts.get(&(axis, rules.to_vec())) {
            return Ok(*count);
        }
        self.steps += rules.len() * rest[0].values.len();
        if self.steps > MAX_COUNTING_STEPS {
            return Err(Error::invalid("the exclusions depend on each other in too many ways to count the variants")
                .hint("declare axes that exclude each other side by side, or set `on_demand = true`"));
        }
        let mut count = 0u64;
        for value in 0..rest[0].values.len() as u32 {
            if let Some(rules) = self.narrow(rules, axis, value) {
                count = count.saturating_add(self.count(axis + 1, &rules)?);
            }
        }
        self.counts.insert((axis, rules.to_vec()), count);
        Ok(count)
    }

    fn collect(&mut self, prefix: &mut Vec<u32>, rules: &[usize], points: &mut Vec<Point>) -> Result<()> {
        let axis = prefix.len();
        let Some(Axis { values, .. }) = self.space.axes.get(axis) else {
            points.push(prefix.as_slice().into());
            return Ok(());
        };
        for value in 0..values.len() as u32 {
            if let Some(rules) = self.narrow(rules, axis, value)
                && self.count(axis + 1, &rules)? > 0
            {
                prefix.push(value);
                self.collect(prefix, &rules, points)?;
                prefix.pop();
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn switches(count: usize, exclusions: Vec<Exclusion>) -> Space {
        let values = || [0, 1].map(|value| DefineValue::new("A", &value.into()).unwrap()).to_vec();
        Space {
            axes: (0..count)
                .map(|index| Axis { name: format!("A{index}"), kind: AxisKind::Macro, values: values() })
                .collect(),
            exclusions,
        }
    }

    #[test]
    fn no_two_neighbours_on_gives_a_fibonacci_number() {
        let rules = |count: usize| (1..count).map(|axis| [(axis - 1, vec![1]), (axis, vec![1])].into()).collect();
        assert_eq!(switches(10, rules(10)).points().unwrap().len(), 144);
        assert_eq!(switches(80, rules(80)).count().unwrap(), 61_305_790_721_611_591);
    }

    #[test]
    fn a_huge_space_that_rules_cut_down_is_enumerated_at_once() {
        let mut rules: Vec<Exclusion> = (0..99).map(|axis| [(axis, vec![1])].into()).collect();
        rules.push([(0, vec![0]), (99, vec![0])].into());
        let points = switches(100, rules).points().unwrap();
        assert_eq!(points, [[vec![0; 99], vec![1]].concat().into_boxed_slice()]);
    }
}
