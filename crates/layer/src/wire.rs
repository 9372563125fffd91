//! Values as bytes. Both ends come from one build, so there are no names and no versions.

use std::io::{self, Read, Write};

pub trait Wire: Sized {
    fn put(&self, to: &mut dyn Write) -> io::Result<()>;

    fn get(from: &mut dyn Read) -> io::Result<Self>;

    fn put_many(items: &[Self], to: &mut dyn Write) -> io::Result<()> {
        items.iter().try_for_each(|item| item.put(to))
    }

    fn get_many(count: u64, from: &mut dyn Read) -> io::Result<Vec<Self>> {
        (0..count).map(|_| Self::get(from)).collect()
    }
}

impl Wire for u8 {
    fn put(&self, to: &mut dyn Write) -> io::Result<()> {
        to.write_all(&[*self])
    }

    fn get(from: &mut dyn Read) -> io::Result<Self> {
        let mut byte = [0];
        from.read_exact(&mut byte).map(|()| byte[0])
    }

    fn put_many(items: &[Self], to: &mut dyn Write) -> io::Result<()> {
        to.write_all(items)
    }

    fn get_many(count: u64, from: &mut dyn Read) -> io::Result<Vec<Self>> {
        let mut bytes = Vec::new();
        let read = from.take(count).read_to_end(&mut bytes)?;
        if read as u64 == count { Ok(bytes) } else { Err(io::ErrorKind::UnexpectedEof.into()) }
    }
}

macro_rules! numbers {
    ($($number:ty),+) => {$(
        impl Wire for $number {
            fn put(&self, to: &mut dyn Write) -> io::Result<()> {
                to.write_all(&self.to_le_bytes())
            }

            fn get(from: &mut dyn Read) -> io::Result<Self> {
                let mut bytes = [0; size_of::<Self>()];
                from.read_exact(&mut bytes).map(|()| Self::from_le_bytes(bytes))
            }
        }
    )+};
}

numbers!(u32, u64, f32);

impl<T: Wire> Wire for Vec<T> {
    fn put(&self, to: &mut dyn Write) -> io::Result<()> {
        (self.len() as u64).put(to)?;
        T::put_many(self, to)
    }

    fn get(from: &mut dyn Read) -> io::Result<Self> {
        T::get_many(u64::get(from)?, from)
    }
}

impl Wire for String {
    fn put(&self, to: &mut dyn Write) -> io::Result<()> {
        self.as_bytes().to_vec().put(to)
    }

    fn get(from: &mut dyn Read) -> io::Result<Self> {
        Self::from_utf8(Vec::get(from)?).map_err(io::Error::other)
    }
}

impl<T: Wire> Wire for Option<T> {
    fn put(&self, to: &mut dyn Write) -> io::Result<()> {
        u8::from(self.is_some()).put(to)?;
        T::put_many(self.as_slice(), to)
    }

    fn get(from: &mut dyn Read) -> io::Result<Self> {
        (u8::get(from)? != 0).then(|| T::get(from)).transpose()
    }
}

impl<T: Wire> Wire for [T; 3] {
    fn put(&self, to: &mut dyn Write) -> io::Result<()> {
        T::put_many(self, to)
    }

    fn get(from: &mut dyn Read) -> io::Result<Self> {
        Ok([T::get(from)?, T::get(from)?, T::get(from)?])
    }
}

impl<A: Wire, B: Wire> Wire for (A, B) {
    fn put(&self, to: &mut dyn Write) -> io::Result<()> {
        self.0.put(to).and_then(|()| self.1.put(to))
    }

    fn get(from: &mut dyn Read) -> io::Result<Self> {
        Ok((A::get(from)?, B::get(from)?))
    }
}

/// Declares a struct, or an enum whose variants each hold one value, and implements [`Wire`] for it.
macro_rules! wired {
    ($(#[$meta:meta])* struct $name:ident { $($(#[$doc:meta])* $field:ident: $ty:ty,)+ }) => {
        $(#[$meta])*
        #[derive(Clone, Debug, PartialEq)]
        pub struct $name { $($(#[$doc])* pub $field: $ty,)+ }

        impl $crate::wire::Wire for $name {
            fn put(&self, to: &mut dyn std::io::Write) -> std::io::Result<()> {
                $(self.$field.put(to)?;)+
                Ok(())
            }

            fn get(from: &mut dyn std::io::Read) -> std::io::Result<Self> {
                Ok(Self { $($field: $crate::wire::Wire::get(from)?,)+ })
            }
        }
    };
    ($(#[$meta:meta])* enum $name:ident { $($(#[$doc:meta])* $variant:ident($ty:ty) = $tag:literal,)+ }) => {
        $(#[$meta])*
        #[derive(Clone, Debug, PartialEq)]
        pub enum $name { $($(#[$doc])* $variant($ty),)+ }

        impl $crate::wire::Wire for $name {
            fn put(&self, to: &mut dyn std::io::Write) -> std::io::Result<()> {
                match self {
                    $(Self::$variant(value) => u8::put(&$tag, to).and_then(|()| value.put(to)),)+
                }
            }

            fn get(from: &mut dyn std::io::Read) -> std::io::Result<Self> {
                match <u8 as $crate::wire::Wire>::get(from)? {
                    $($tag => $crate::wire::Wire::get(from).map(Self::$variant),)+
                    _ => Err(std::io::ErrorKind::InvalidData.into()),
                }
            }
        }
    };
}

pub(crate) use wired;
