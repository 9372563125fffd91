use ::png::{BitDepth, ColorType, Encoder};

use super::*;
use crate::number::Number;

fn values(column: &Column) -> Vec<f64> {
    (0..column.len()).map(|index| column.number.value(column.get(index))).collect()
}

fn array(version: u8, header: &[u8], data: &[u8]) -> npy::Array {
    let length = (header.len() as u32).to_le_bytes();
    let length = &length[..if version == 1 { 2 } else { 4 }];
    npy::Array::new([b"\x93NUMPY", &[version, 0][..], length, header, data].concat()).unwrap()
}

#[test]
fn a_field_name_is_latin_1_before_version_3_and_utf_8_from_then_on() {
    for (version, name) in [(1, &b"gr\xf6\xdfe"[..]), (2, b"gr\xf6\xdfe"), (3, "größe".as_bytes())]
    {
        let rest = b"', '|u1')], 'fortran_order': False, 'shape': (2,), }\n";
        let header = [&b"{'descr': [('a', '|u1'), ('"[..], name, rest].concat();
        let (column, _) = array(version, &header, &[1, 2, 3, 4]).member("größe").unwrap();
        assert_eq!(values(&column), [2.0, 4.0]);
    }
}

#[test]
fn an_array_with_as_many_fields_as_a_struct_may_have_is_read() {
    let fields = String::from_iter((0..16_383).map(|at| format!("('m{at}', '<u2'), ")));
    let header = format!("{{'descr': [{fields}], 'fortran_order': False, 'shape': (), }}\n");
    let array =
        array(2, header.as_bytes(), &Vec::from_iter((0..16_383).flat_map(u16::to_le_bytes)));
    assert!((0..16_383).all(|at| array.member(&format!("m{at}")).unwrap().0.get(0) == at));
}

#[test]
fn grey_levels_of_fewer_than_8_bits_are_read_as_stored() {
    for (depth, row, levels) in [
        (BitDepth::One, 0b0100_0000, [0.0, 1.0]),
        (BitDepth::Two, 0b0111_0000, [1.0, 3.0]),
        (BitDepth::Four, 0x5f, [5.0, 15.0]),
        (BitDepth::Eight, 0x5f, [95.0, 0.0]),
    ] {
        let mut bytes = Vec::new();
        let mut encoder = Encoder::new(&mut bytes, 2, 1);
        encoder.set_color(ColorType::Grayscale);
        encoder.set_depth(depth);
        let length = if depth == BitDepth::Eight { 2 } else { 1 };
        encoder.write_header().unwrap().write_image_data(&[row, 0][..length]).unwrap();
        let read = |number| values(&super::png::decode(&bytes, "", &[1, 2, 1], number).unwrap().0);
        assert_eq!(read(Number::U32), levels);
        let full = f64::from((1 << depth as u32) - 1);
        assert_eq!(read(Number::F32), levels.map(|level| f64::from((level / full) as f32)));
    }
}
