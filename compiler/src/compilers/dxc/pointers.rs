//! Follows the pointers to matrices through the disassembly of a module that only the front end has seen.

use std::collections::{HashMap, HashSet};

use petgraph::graphmap::{DiGraphMap, UnGraphMap};

use super::disassembly::{Nodes, last_word, live_functions, split_call, split_list};
use crate::MatrixOrder;

pub const MATRIX: &str = "%class.matrix.";

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Address<'a> {
    /// A global has no function.
    Value {
        function: &'a str,
        name: &'a str,
    },
    Parameter {
        function: &'a str,
        index: usize,
    },
    Member {
        of: &'a str,
        index: usize,
    },
    StructuredBuffers,
    ByteAddressBuffers,
}

/// An access to a row or to some elements of a matrix.
pub struct Subscript<'a> {
    pub function: &'a str,
    pub matrix: Address<'a>,
    pub has_16_bits: bool,
}

#[derive(Default)]
pub struct Pointers<'a> {
    /// Edges lead from a buffer or a pointer to the pointers into it.
    pub derived: DiGraphMap<Address<'a>, ()>,
    /// Edges join addresses whose matrices have the same bytes.
    pub alike: UnGraphMap<Address<'a>, ()>,
    /// The order of each matrix, both as it is declared and as the code accesses it.
    pub orders: Vec<(Address<'a>, MatrixOrder)>,
    /// Pairs of a pointer and the whole variable that its bytes are copied into.
    pub copies: Vec<(Address<'a>, Address<'a>)>,
    /// The pointers into an array.
    pub elements: HashSet<Address<'a>>,
    /// The global arrays of matrices that have constants in them. The module does not say in which order.
    pub tables: Vec<&'a str>,
    pub subscripts: Vec<Subscript<'a>>,
    /// The pointer that each was made from.
    bases: HashMap<Address<'a>, Address<'a>>,
    members: HashMap<&'a str, Vec<&'a str>>,
    function: &'a str,
}

impl<'a> Pointers<'a> {
    pub fn read(disassembly: &'a str, nodes: &Nodes<'a>) -> Self {
        let mut pointers = Self::default();
        for (name, value) in disassembly.lines().filter_map(|line| line.split_once(" = ")) {
            pointers.read_global(name, value);
        }
        for function in live_functions(disassembly, nodes) {
            pointers.read_function(function);
        }
        pointers.read_annotations(nodes);
        pointers
    }

    fn read_global(&mut self, name: &'a str, value: &'a str) {
        if let Some(members) = value.strip_prefix("type { ").and_then(|rest| rest.strip_suffix('}')) {
            self.members.insert(name, split_list(members));
        } else if name.starts_with('@') && value.contains(&format!("[{MATRIX}")) {
            self.tables.push(name);
        }
    }

    fn read_function(&mut self, text: &'a str) -> Option<()> {
        let (_, function, parameters) = split_call(text)?;
        self.function = function;
        for (index, parameter) in parameters.into_iter().enumerate() {
            let value = self.place_of(parameter);
            self.derive(Address::Parameter { function, index }, value);
        }
        for instruction in text.lines().filter_map(|line| line.strip_prefix("  ")) {
            let (name, operation) = instruction.split_once(" = ").unwrap_or(("", instruction));
            let result = Address::Value { function, name };
            match operation.split_once(' ') {
                Some(("call", call)) => self.read_call(result, call),
                Some((operator, operands)) => self.read_address(result, operator, operands),
                None => None,
            };
        }
        Some(())
    }

    fn read_call(&mut self, result: Address<'a>, call: &'a str) -> Option<()> {
        let (returned, function, arguments) = split_call(call)?;
        let places = Vec::from_iter(arguments.iter().map(|argument| self.place_of(argument)));
        let Some(operation) = function.strip_prefix("@\"dx.hl.") else {
            if function.starts_with("@llvm.memcpy") {
                let [to, from, ..] = places[..] else { return None };
                self.alike.add_edge(to, from, ());
                let variable = std::iter::successors(Some(to), |place| self.bases.get(place).copied()).last()?;
                self.copies.push((from, variable));
            } else if !function.starts_with("@llvm.") {
                for index in (0..places.len()).filter(|index| arguments[*index].contains('*')) {
                    self.derive(places[index], Address::Parameter { function, index });
                }
            }
            return Some(());
        };
        // The first argument is the operation's number.
        let subject = *places.get(1)?;
        let (group, name) = operation.split_once('.')?;
        match (group, order_named_by(name)) {
            ("matldst", Some(order)) => self.orders.push((subject, order)),
            ("subscript", Some(order)) => {
                self.orders.push((subject, order));
                let has_16_bits = returned.contains("half") || returned.contains("i16");
                self.subscripts.push(Subscript { function: self.function, matrix: subject, has_16_bits });
            }
            ("subscript" | "op", None) if returned.ends_with('*') => _ = self.derived.add_edge(subject, result, ()),
            ("annotatehandle", _) if name.contains("StructuredBuffer<") => {
                self.derived.add_edge(Address::StructuredBuffers, result, ());
            }
            ("annotatehandle", _) if name.contains("ByteAddressBuffer") => {
                self.derived.add_edge(Address::ByteAddressBuffers, result, ());
            }
            _ => {}
        }
        Some(())
    }

    /// It may be an instruction, or a constant with its operands in brackets.
    fn read_address(&mut self, result: Address<'a>, operator: &str, operands: &'a str) -> Option<()> {
        if !matches!(operator, "bitcast" | "getelementptr") {
            return None;
        }
        match split_list(operands.trim_start_matches("inbounds ").trim_start_matches('('))[..] {
            [cast, ..] if operator == "bitcast" => {
                let source = self.place_of(cast.rsplit_once(" to ")?.0);
                self.derive(source, result);
                self.bases.insert(result, source);
            }
            [pointee, base, _, ref indices @ ..] => {
                let base = self.place_of(base);
                self.derived.add_edge(base, result, ());
                self.bases.insert(result, base);
                let member = self.follow(result, pointee, indices);
                self.alike.add_edge(member.unwrap_or(base), result, ());
            }
            _ => {}
        }
        Some(())
    }

    /// Notes whether the indices lead into an array, and gives the innermost member of a struct on their way.
    fn follow(&mut self, result: Address<'a>, mut pointee: &'a str, indices: &[&str]) -> Option<Address<'a>> {
        let mut member = None;
        for index in indices.iter().filter_map(|index| index.strip_prefix('i')?.split(' ').nth(1)) {
            if let Some(array) = pointee.strip_prefix('[') {
                self.elements.insert(result);
                pointee = array.split_once(" x ")?.1.strip_suffix(']')?;
            } else {
                let index = index.parse().ok()?;
                member = Some(Address::Member { of: pointee, index });
                pointee = self.members.get(pointee)?.get(index)?;
            }
        }
        member
    }

    /// An operand is a type, and then a name or a constant.
    fn place_of(&mut self, operand: &'a str) -> Address<'a> {
        let starts = [" getelementptr ", " bitcast "].into_iter().filter_map(|operator| operand.find(operator));
        if let Some((operator, operands)) = starts.min().and_then(|start| operand[start + 1..].split_once(' ')) {
            let constant = Address::Value { function: "", name: operands };
            self.read_address(constant, operator, operands);
            return constant;
        }
        let name = last_word(operand);
        Address::Value { function: if name.starts_with('@') { "" } else { self.function }, name }
    }

    fn derive(&mut self, from: Address<'a>, to: Address<'a>) {
        self.derived.add_edge(from, to, ());
        self.alike.add_edge(from, to, ());
    }

    /// Each struct has its size and then its members. Each function has its result and then its parameters.
    fn read_annotations(&mut self, nodes: &Nodes<'a>) {
        for list in nodes.operands("!dx.typeAnnotations") {
            for pair in nodes.operands(list).get(1..).unwrap_or_default().chunks_exact(2) {
                for (index, part) in nodes.operands(pair[1]).into_iter().skip(1).enumerate() {
                    let (place, field) = match pair[0].strip_suffix(" undef") {
                        Some(of) => (Address::Member { of, index }, Some(part)),
                        None => {
                            let function = last_word(pair[0]);
                            (Address::Parameter { function, index }, nodes.operands(part).get(1).copied())
                        }
                    };
                    self.orders
                        .extend(field.and_then(|field| declared_order(nodes, field)).map(|order| (place, order)));
                }
            }
        }
    }
}

/// The tag 2 of a field has a matrix's rows, its columns and its `MatrixOrientation`.
fn declared_order(nodes: &Nodes, field: &str) -> Option<MatrixOrder> {
    let tags = nodes.operands(field);
    match nodes.operands(tags.chunks_exact(2).find(|pair| pair[0] == "i32 2")?[1])[..] {
        [_, _, "i32 1"] => Some(MatrixOrder::Row),
        [_, _, "i32 2"] => Some(MatrixOrder::Column),
        _ => None,
    }
}

/// The matrix order in the name of an operation such as `rowLoad` or `colMajor[]`.
fn order_named_by(operation: &str) -> Option<MatrixOrder> {
    match operation.get(..3)? {
        "row" => Some(MatrixOrder::Row),
        "col" => Some(MatrixOrder::Column),
        _ => None,
    }
}
