//! WGSL allows a barrier only where it can prove that a whole workgroup comes to it. Browsers enforce that, and naga does not.
//!
//! This follows the specification's analysis: a value may differ between invocations if it comes from an input, from memory
//! that can be written, or from a variable that was set where the control flow could differ.

use std::collections::{BTreeSet, HashMap};

use naga::{
    AddressSpace, Binding, Block, BuiltIn, Expression, Function, Handle, LocalVariable, Module, Statement,
    StorageAccess,
};

use super::expressions::operands;

/// Calls and nested loops multiply the work. Past this many statements it can't tell.
const MAX_STEPS: usize = 2_000_000;

/// The inputs that are the same in a whole workgroup.
const UNIFORM_BUILT_INS: [BuiltIn; 4] =
    [BuiltIn::WorkGroupId, BuiltIn::NumWorkGroups, BuiltIn::SubgroupSize, BuiltIn::NumSubgroups];

/// Whether the module's first entry point has a barrier that some invocations might not reach.
pub fn has_divergent_barrier(module: &Module) -> bool {
    let function = &module.entry_points[0].function;
    let input = |argument: &naga::FunctionArgument| Value {
        varies: !matches!(&argument.binding, Some(Binding::BuiltIn(name)) if UNIFORM_BUILT_INS.contains(name)),
        ..Value::default()
    };
    let mut analysis = Analysis { module, steps: 0, found: false };
    analysis.call(function, function.arguments.iter().map(input).collect(), 0, Flow::default());
    analysis.found
}

/// A local variable, with how many calls deep its function is.
type Local = (usize, Handle<LocalVariable>);

#[derive(Clone, Copy, Default)]
struct Value {
    /// For a pointer: where it points.
    varies: bool,
    /// For a pointer to a local variable.
    local: Option<Local>,
    /// It points to a part of that.
    is_part: bool,
}

/// What holds at one point of the code.
#[derive(Clone, Default, PartialEq)]
struct Flow {
    diverges: bool,
    varying_locals: BTreeSet<Local>,
}

/// `None` stands for a point that is never reached.
fn join(a: Option<Flow>, b: Option<Flow>) -> Option<Flow> {
    match (a, b) {
        (Some(mut a), Some(b)) => {
            a.diverges |= b.diverges;
            a.varying_locals.extend(b.varying_locals);
            Some(a)
        }
        (a, b) => a.or(b),
    }
}

/// The ways out of a statement.
#[derive(Default)]
struct Exits {
    next: Option<Flow>,
    breaks: Option<Flow>,
    continues: Option<Flow>,
    returns: Option<Flow>,
}

impl Exits {
    fn on(flow: Flow) -> Self {
        Self { next: Some(flow), ..Self::default() }
    }

    fn join(self, other: Self) -> Self {
        Self {
            next: join(self.next, other.next),
            breaks: join(self.breaks, other.breaks),
            continues: join(self.continues, other.continues),
            returns: join(self.returns, other.returns),
        }
    }

    /// Invocations come together again after a statement that has only one way out.
    fn reconverged(mut self, before: &Flow) -> Self {
        let jumps = [&self.breaks, &self.continues, &self.returns];
        let has_other_exits = jumps.iter().any(|exit| exit.is_some());
        let may_have_parted = jumps.into_iter().flatten().any(|flow| flow.diverges);
        if let Some(next) = &mut self.next {
            next.diverges = if has_other_exits { next.diverges || may_have_parted } else { before.diverges };
        }
        self
    }
}

struct Analysis<'a> {
    module: &'a Module,
    steps: usize,
    found: bool,
}

/// One call of a function.
struct Frame<'a> {
    function: &'a Function,
    depth: usize,
    arguments: Vec<Value>,
    values: HashMap<Handle<Expression>, Value>,
    result_varies: bool,
}

impl<'a> Analysis<'a> {
    /// Returns the flow after it, and whether its result varies.
    fn call(&mut self, function: &'a Function, arguments: Vec<Value>, depth: usize, before: Flow) -> (Flow, bool) {
        let mut frame = Frame { function, depth, arguments, values: HashMap::new(), result_varies: false };
        let exits = self.block(&mut frame, &function.body, before.clone());
        let mut after = join(exits.next, exits.returns).unwrap_or_default();
        after.diverges = before.diverges;
        after.varying_locals.retain(|(its_depth, _)| *its_depth < depth);
        (after, frame.result_varies)
    }

    fn block(&mut self, frame: &mut Frame<'a>, block: &'a Block, flow: Flow) -> Exits {
        let mut exits = Exits::on(flow);
        for statement in block {
            self.steps += 1;
            let Some(flow) = exits.next.take().filter(|_| self.steps < MAX_STEPS) else { break };
            exits = exits.join(self.statement(frame, statement, flow));
        }
        exits
    }

    fn statement(&mut self, frame: &mut Frame<'a>, statement: &'a Statement, mut flow: Flow) -> Exits {
        match *statement {
            Statement::Emit(ref range) => {
                for handle in range.clone() {
                    let value = self.evaluate(frame, handle, &flow);
                    frame.values.insert(handle, value);
                }
            }
            Statement::Block(ref block) => return self.block(frame, block, flow),
            Statement::If { condition, ref accept, ref reject } => {
                let inside = self.under(frame, condition, &flow);
                let exits = self.block(frame, accept, inside.clone()).join(self.block(frame, reject, inside));
                return exits.reconverged(&flow);
            }
            Statement::Switch { selector, ref cases } => {
                let inside = self.under(frame, selector, &flow);
                let mut exits = Exits::default();
                for case in cases.iter().filter(|case| !case.fall_through) {
                    exits = exits.join(self.block(frame, &case.body, inside.clone()));
                }
                exits.next = join(exits.next, exits.breaks.take());
                return exits.reconverged(&flow);
            }
            Statement::Loop { ref body, ref continuing, break_if } => {
                return self.repeat(frame, body, continuing, break_if, flow.clone()).reconverged(&flow);
            }
            Statement::Break => return Exits { breaks: Some(flow), ..Exits::default() },
            Statement::Continue => return Exits { continues: Some(flow), ..Exits::default() },
            Statement::Return { value } => {
                frame.result_varies |= flow.diverges || value.is_some_and(|value| self.value(frame, value).varies);
                return Exits { returns: Some(flow), ..Exits::default() };
            }
            Statement::Store { pointer, value } => {
                let target = self.value(frame, pointer);
                let varies = flow.diverges || target.varies || self.value(frame, value).varies;
                match target.local {
                    Some(local) if varies => _ = flow.varying_locals.insert(local),
                    Some(local) if !target.is_part => _ = flow.varying_locals.remove(&local),
                    _ => {}
                }
            }
            Statement::Call { function, ref arguments, result } => {
                let arguments = arguments.iter().map(|argument| self.value(frame, *argument)).collect();
                let (after, varies) = self.call(&self.module.functions[function], arguments, frame.depth + 1, flow);
                frame.values.extend(result.map(|result| (result, Value { varies, ..Value::default() })));
                flow = after;
            }
            Statement::ControlBarrier(_) | Statement::MemoryBarrier(_) | Statement::WorkGroupUniformLoad { .. } => {
                self.found |= flow.diverges;
            }
            _ => {}
        }
        Exits::on(flow)
    }

    /// Goes round until a turn teaches nothing new.
    fn repeat(
        &mut self,
        frame: &mut Frame<'a>,
        body: &'a Block,
        continuing: &'a Block,
        break_if: Option<Handle<Expression>>,
        mut start: Flow,
    ) -> Exits {
        loop {
            let Exits { next, mut breaks, continues, returns } = self.block(frame, body, start.clone());
            let mut end = join(next, continues).and_then(|flow| self.block(frame, continuing, flow).next);
            if let Some(condition) = break_if {
                end = end.map(|flow| self.under(frame, condition, &flow));
                breaks = join(breaks, end.clone());
            }
            let again = join(Some(start.clone()), end).unwrap_or_default();
            if again == start {
                return Exits { next: breaks, returns, ..Exits::default() };
            }
            start = again;
        }
    }

    fn under(&self, frame: &Frame, condition: Handle<Expression>, flow: &Flow) -> Flow {
        Flow { diverges: flow.diverges || self.value(frame, condition).varies, ..flow.clone() }
    }

    /// The value of an expression that has been emitted, or needs no emitting.
    fn value(&self, frame: &Frame, handle: Handle<Expression>) -> Value {
        let varying = |varies| Value { varies, ..Value::default() };
        match frame.function.expressions[handle] {
            Expression::FunctionArgument(index) => frame.arguments[index as usize],
            Expression::LocalVariable(local) => Value { local: Some((frame.depth, local)), ..Value::default() },
            Expression::GlobalVariable(global) => varying(match self.module.global_variables[global].space {
                AddressSpace::Storage { access } => access.contains(StorageAccess::STORE),
                space => matches!(space, AddressSpace::Private | AddressSpace::WorkGroup),
            }),
            Expression::AtomicResult { .. }
            | Expression::SubgroupBallotResult
            | Expression::SubgroupOperationResult { .. } => varying(true),
            _ => frame.values.get(&handle).copied().unwrap_or_default(),
        }
    }

    fn evaluate(&self, frame: &Frame, handle: Handle<Expression>, flow: &Flow) -> Value {
        let expression = &frame.function.expressions[handle];
        let varies = operands(expression).into_iter().any(|operand| self.value(frame, operand).varies);
        match *expression {
            Expression::Access { base, .. } | Expression::AccessIndex { base, .. } => {
                Value { varies, local: self.value(frame, base).local, is_part: true }
            }
            Expression::Load { pointer } => {
                let was_set_apart =
                    self.value(frame, pointer).local.is_some_and(|local| flow.varying_locals.contains(&local));
                Value { varies: varies || was_set_apart, ..Value::default() }
            }
            _ => Value { varies, ..Value::default() },
        }
    }
}
