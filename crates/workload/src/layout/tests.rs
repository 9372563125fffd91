use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use shader_bench_shader::{Scalar, StructMember};

use super::*;
use crate::fill::Stream;

/// Structs and arrays with gaps anywhere, and matrices in either order.
fn any_type() -> impl Strategy<Value = Type> {
    let scalars = prop::sample::select(&[Scalar::F16, Scalar::U32, Scalar::F32, Scalar::I64][..]);
    let leaf = (scalars, 0..4, 2..=4u32, 2..=4u32).prop_map(|(scalar, kind, columns, rows)| {
        let (near, far) = (scalar.bytes(), 4 * scalar.bytes());
        match kind {
            0 => Type::Scalar(scalar),
            1 => Type::Vector { scalar, length: rows },
            2 => Type::Matrix { scalar, columns, rows, column_stride: far, row_stride: near },
            _ => Type::Matrix { scalar, columns, rows, column_stride: near, row_stride: far },
        }
    });
    leaf.prop_recursive(3, 12, 4, |inner| {
        let padded = || (inner.clone(), 0..3u64);
        let array = (padded(), 1..4u64).prop_map(|((element, gap), length)| Type::Array {
            stride: element.size() + 4 * gap,
            element: Box::new(element),
            length: Some(length),
        });
        prop_oneof![array, prop::collection::vec(padded(), 2..4).prop_map(structure)]
    })
}

fn structure(parts: Vec<(Type, u64)>) -> Type {
    let (mut members, mut size) = (Vec::new(), 0);
    for (index, (ty, gap)) in parts.into_iter().enumerate() {
        let offset = size + 4 * gap;
        size = offset + ty.size();
        members.push(StructMember { name: Some(format!("m{index}")), offset, ty });
    }
    Type::Struct { members, size }
}

/// The address of every scalar, by member, found without a layout.
fn addresses(ty: &Type, name: &str, at: u64, rows: u64, found: &mut BTreeMap<String, Vec<u64>>) {
    let own: Vec<_> = match *ty {
        Type::Scalar(_) => vec![at],
        Type::Vector { scalar, length } => {
            (0..length.into()).map(|component: u64| at + component * scalar.bytes()).collect()
        }
        Type::Matrix { columns, rows, column_stride, row_stride, .. } => {
            (0..u64::from(columns * rows))
                .map(|index| {
                    at + index / u64::from(rows) * column_stride
                        + index % u64::from(rows) * row_stride
                })
                .collect()
        }
        Type::Array { ref element, length, stride } => {
            return (0..length.unwrap_or(rows))
                .for_each(|index| addresses(element, name, at + index * stride, rows, found));
        }
        Type::Struct { ref members, .. } => {
            return members.iter().for_each(|member| {
                addresses(
                    &member.ty,
                    &join(name, member.name.as_ref().unwrap()),
                    at + member.offset,
                    rows,
                    found,
                );
            });
        }
    };
    found.entry(name.to_owned()).or_default().extend(own);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 400, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn packing_puts_each_value_at_its_address_and_unpacking_finds_it_again(
        header in prop::option::of(any_type()),
        element in any_type(),
        gap in 0..3u64,
        rows in prop_oneof![1..5u64, 510..520u64],
        parallel: bool,
    ) {
        let array = Type::Array { stride: element.size() + 4 * gap, element: Box::new(element), length: None };
        let ty = header.map_or(array.clone(), |header| structure(vec![(header, 0), (array, gap)]));
        let (mut layout, is_open) = Layout::of(&ty);
        prop_assert!(is_open);
        layout.rows.count = rows;
        layout.close().unwrap();
        let mut found = BTreeMap::new();
        addresses(&ty, "", 0, rows, &mut found);
        prop_assert_eq!(found.len(), layout.fields.len());

        let (mut expected, mut columns) = (vec![0xaa; layout.bytes as usize], Vec::new());
        for field in &layout.fields {
            let (stream, own, width) = (Stream::new(1, &field.name), &found[&field.name], field.number.bytes());
            for (index, &address) in own.iter().enumerate() {
                prop_assert_eq!(layout.address(field, index), address);
                prop_assert_eq!(layout.index_at(field, address + width as u64 - 1), Some(index));
                expected[address as usize..][..width].copy_from_slice(&stream.bits(index).to_le_bytes()[..width]);
            }
            columns.push(Column::from_fn(field.number, own.len(), |index| stream.bits(index)));
        }
        let mut packed = vec![0xaa; layout.bytes as usize];
        layout.pack(&columns, &mut packed, parallel);
        prop_assert!(packed == expected);
        for (field, column) in layout.fields.iter().zip(&columns) {
            prop_assert!(layout.unpack(field, &expected) == *column);
        }
    }
}
