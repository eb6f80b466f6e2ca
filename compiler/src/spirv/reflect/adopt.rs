//! Gives a source's declarations the numbers of the code that was emitted for them.
//!
//! Compilers rename members, and wrap buffers, arrays and matrices in structs of their own. Names and types stay the
//! source's; offsets and strides become the code's.

use shaderd_proto::{ArrayDimension, Block, Member};

use crate::layout::{end_of, into_array};

/// A pointer's target, as the source and as the code call it.
pub struct PointeeNames {
    pub declared: String,
    pub emitted: String,
}

#[derive(Default)]
pub struct Adoption {
    /// What the pointers that have been met refer to.
    pub references: Vec<PointeeNames>,
    /// The code's matrices, where they are not wrapped, have the source's rows for their vectors.
    pub has_rows_for_vectors: bool,
}

impl Adoption {
    pub fn block(&mut self, declared: &mut Block, emitted: &Block) -> Result<(), String> {
        self.contents(&mut declared.members, &mut declared.stride, &emitted.members, emitted.stride)?;
        declared.size = end_of(&declared.members);
        declared.min_binding_size = emitted.min_binding_size.or(declared.min_binding_size);
        Ok(())
    }

    /// Copies the emitted offsets to `members`. With a stride, they describe one element of an array.
    pub fn contents(
        &mut self,
        members: &mut Vec<Member>,
        stride: &mut Option<u64>,
        emitted: &[Member],
        emitted_stride: Option<u64>,
    ) -> Result<(), String> {
        let is_struct = !matches!(&members[..], [only] if only.name.is_empty());
        let element =
            if is_struct { Member { members: members.clone(), ..Member::default() } } else { members[0].clone() };
        let mut whole = repeated(element, *stride);
        self.member(&mut whole, &repeated(Member { members: emitted.to_vec(), ..Member::default() }, emitted_stride))?;
        if stride.is_some() {
            *stride = Some(whole.array.remove(0).stride);
        }
        if is_struct {
            *members = whole.members;
        } else if stride.is_some() {
            members[0].array = whole.array;
            members[0].matrix_stride = whole.matrix_stride;
        } else {
            members[0] = whole;
        }
        Ok(())
    }

    fn members(&mut self, declared: &mut Vec<Member>, emitted: &[Member]) -> Result<(), String> {
        let namesake = |member: &Member| emitted.iter().find(|other| has_same_name(member, other));
        if declared.len() == emitted.len() && declared.iter().any(|member| namesake(member).is_none()) {
            return declared.iter_mut().zip(emitted).try_for_each(|(member, other)| self.member(member, other));
        }
        for member in declared.iter_mut() {
            match namesake(member) {
                Some(other) => self.member(member, other)?,
                // naga splits a matrix of two rows into its columns.
                None if emitted.iter().any(|other| other.offset == member.offset) => {}
                None => return Err(format!("the code has no member `{}`", member.name)),
            }
        }
        for other in emitted {
            let is_covered = |member: &Member| {
                has_same_name(member, other) || (member.offset..member.offset + member.size).contains(&other.offset)
            };
            if other.size > 0 && !declared.iter().any(is_covered) {
                let place = declared.iter().position(|member| member.offset > other.offset);
                // What it leads to has no name in the source.
                declared.insert(place.unwrap_or(declared.len()), Member { reference: None, ..other.clone() });
            }
        }
        Ok(())
    }

    fn member(&mut self, declared: &mut Member, emitted: &Member) -> Result<(), String> {
        declared.offset = emitted.offset;
        let mut dimensions = emitted.array.clone();
        let mut inner = emitted;
        while let [only] = &inner.members[..]
            && (dimensions.len() < declared.array.len() || is_wrapped(only, declared))
        {
            dimensions.extend(only.array.iter().cloned());
            inner = only;
        }
        // For CUDA and C++, an unbounded array is a pointer and a length.
        if inner.r#type == "handle" && declared.array.first().is_some_and(|outermost| outermost.length == 0) {
            return Ok(());
        }
        if dimensions.len() < declared.array.len() {
            return Err(format!("`{}` is not an array in the code", declared.name));
        }
        // A matrix may have become an array of its vectors.
        let vector_stride = dimensions.get(declared.array.len()).map(|dimension| dimension.stride);
        dimensions.truncate(declared.array.len());

        if !declared.members.is_empty() && !inner.members.is_empty() {
            self.members(&mut declared.members, &inner.members)?;
            if dimensions.is_empty() {
                declared.size = end_of(&declared.members);
            }
        }
        let before = (declared.matrix_stride, declared.row_major);
        if let Some(stride) = declared.matrix_stride.and(vector_stride.or(inner.matrix_stride)) {
            declared.matrix_stride = Some(stride);
            if self.has_rows_for_vectors && vector_stride.is_none() {
                declared.row_major = Some(true);
            }
            if dimensions.is_empty() && before != (declared.matrix_stride, declared.row_major) {
                declared.size =
                    stride * u64::from(if declared.row_major() { declared.rows() } else { declared.columns() });
            }
        }
        if let (Some(ours), Some(theirs)) = (&declared.reference, &inner.reference) {
            self.references.push(PointeeNames { declared: ours.clone(), emitted: theirs.clone() });
        }
        if dimensions != declared.array {
            let r#type = declared.r#type.split('[').next().unwrap_or_default().to_owned();
            *declared = into_array(Member { r#type, ..declared.clone() }, dimensions);
        }
        Ok(())
    }
}

/// Puts a runtime-sized dimension in front of any others, if there is a stride.
fn repeated(mut element: Member, stride: Option<u64>) -> Member {
    if let Some(stride) = stride {
        element.array.insert(0, ArrayDimension { length: 0, stride, constant: None });
    }
    element
}

/// Whether the one member of an emitted struct stands for all of `declared`, and not for a member of it.
fn is_wrapped(only: &Member, declared: &Member) -> bool {
    declared.members.is_empty()
        || (!only.members.is_empty() && !declared.members.iter().any(|member| has_same_name(member, only)))
}

/// naga ends a name in `_` to keep it apart from others.
fn has_same_name(a: &Member, b: &Member) -> bool {
    a.name.trim_end_matches('_') == b.name.trim_end_matches('_')
}
