//! Turns a list of the permutations that exist into exclusions of all the others.

use std::collections::BTreeMap;

use super::space::{Axis, Exclusion};
use crate::error::{Error, Result};

/// A list of n single permutations takes at most n steps for each value of each axis.
const MAX_STEPS: usize = 20_000_000;

/// Each of `listed` has the form of an exclusion, and stands for the points that it matches.
pub fn exclusions_of_the_rest(axes: &[Axis], listed: &[Exclusion]) -> Result<Vec<Exclusion>> {
    let mut exclusions = Vec::new();
    let mut steps = 0;
    // Each has values of the axes before some axis, and those of the list that agree with them.
    let mut pending = vec![(0, Exclusion::new(), Vec::from_iter(0..listed.len()))];
    while let Some((axis, start, matching)) = pending.pop() {
        if matching.is_empty() {
            exclusions.push(start);
            continue;
        }
        if matching.iter().any(|index| listed[*index].range(axis..).next().is_none()) {
            continue;
        }
        steps += (matching.len() + start.len()) * axes[axis].values.len();
        if steps > MAX_STEPS {
            return Err(Error::invalid("`only` has too many tables, or they depend on each other in too many ways")
                .hint("use `exclude`, or split the shader"));
        }
        let mut values_by_matching: BTreeMap<Vec<usize>, Vec<u32>> = BTreeMap::new();
        for value in 0..axes[axis].values.len() as u32 {
            let allows = |index: &usize| listed[*index].get(&axis).is_none_or(|values| values.contains(&value));
            values_by_matching.entry(matching.iter().copied().filter(allows).collect()).or_default().push(value);
        }
        for (still_matching, values) in values_by_matching {
            let mut longer = start.clone();
            if values.len() < axes[axis].values.len() {
                longer.insert(axis, values);
            }
            pending.push((axis + 1, longer, still_matching));
        }
    }
    Ok(exclusions)
}

#[cfg(test)]
proptest::proptest! {
    #[test]
    fn the_points_that_are_left_are_those_listed(
        listed in proptest::collection::vec(
            proptest::collection::btree_map(0..4_usize, proptest::collection::vec(0..3_u32, 0..3), 0..4),
            1..6,
        )
    ) {
        use super::manifest::DefineValue;
        use super::space::{AxisKind, Space};

        let values = || [0, 1, 2].map(|value| DefineValue::new("A", &value.into()).unwrap()).to_vec();
        let axes = Vec::from_iter((0..4).map(|n| Axis { name: format!("A{n}"), kind: AxisKind::Macro, values: values() }));
        let mut space = Space { axes, exclusions: Vec::new() };
        let mut expected = space.points().unwrap();
        expected.retain(|point| listed.iter().any(|each| each.iter().all(|(axis, values)| values.contains(&point[*axis]))));
        space.exclusions = exclusions_of_the_rest(&space.axes, &listed).unwrap();
        assert_eq!(space.points().unwrap(), expected);
    }
}
