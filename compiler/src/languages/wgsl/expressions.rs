//! What naga's expressions are computed from.

use naga::{Expression, Handle};

/// The operands whose values reach the result. A buffer's length does not depend on its contents, so that has none.
pub fn operands(expression: &Expression) -> Vec<Handle<Expression>> {
    match *expression {
        Expression::Unary { expr, .. }
        | Expression::As { expr, .. }
        | Expression::Load { pointer: expr }
        | Expression::Splat { value: expr, .. }
        | Expression::Swizzle { vector: expr, .. }
        | Expression::Relational { argument: expr, .. }
        | Expression::AccessIndex { base: expr, .. }
        | Expression::ImageSample { coordinate: expr, .. }
        | Expression::ImageLoad { coordinate: expr, .. } => vec![expr],
        Expression::Binary { left, right, .. } | Expression::Access { base: left, index: right } => vec![left, right],
        Expression::Select { condition, accept, reject } => vec![condition, accept, reject],
        Expression::Math { arg, arg1, arg2, arg3, .. } => [Some(arg), arg1, arg2, arg3].into_iter().flatten().collect(),
        Expression::Compose { ref components, .. } => components.clone(),
        _ => Vec::new(),
    }
}
