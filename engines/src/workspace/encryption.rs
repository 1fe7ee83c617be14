//! Encrypts and decrypts `secrets.enc`, the file that holds a project's saved environment
//! variables.
//!
//! The file holds the text `JARVISWS`, a version byte, a 24-byte nonce, and then the contents,
//! encrypted with XChaCha20-Poly1305. `JARVISWS` and the version byte form the header, which is
//! authenticated but not encrypted.

use chacha20poly1305::XChaCha20Poly1305;
use chacha20poly1305::aead::{Aead, KeyInit, Payload};

pub(super) type Key = [u8; 32];

const MAGIC: &[u8] = b"JARVISWS";
const VERSION: u8 = 1;
const NONCE_LEN: usize = 24;

pub(super) enum DecryptError {
    /// The file is damaged, or it was encrypted with another key.
    Damaged,
    /// The file's format is newer than this program supports. The field is the file's format
    /// version.
    NewerFormat(u8),
}

pub(super) fn random_bytes<const N: usize>() -> std::io::Result<[u8; N]> {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).map_err(std::io::Error::other)?;
    Ok(bytes)
}

pub(super) fn encrypt(key: &Key, contents: &[u8]) -> std::io::Result<Vec<u8>> {
    let header = [MAGIC, &[VERSION]].concat();
    let nonce = random_bytes::<NONCE_LEN>()?;
    let ciphertext = XChaCha20Poly1305::new(key.into())
        .encrypt(&nonce.into(), Payload { msg: contents, aad: &header });
    Ok([&header, &nonce[..], &ciphertext.map_err(std::io::Error::other)?].concat())
}

pub(super) fn decrypt(key: &Key, file: &[u8]) -> Result<Vec<u8>, DecryptError> {
    let rest = match file.strip_prefix(MAGIC) {
        Some([VERSION, rest @ ..]) => rest,
        Some(&[version, ..]) if version > VERSION => {
            return Err(DecryptError::NewerFormat(version));
        }
        _ => return Err(DecryptError::Damaged),
    };
    let (nonce, ciphertext) = rest.split_first_chunk::<NONCE_LEN>().ok_or(DecryptError::Damaged)?;
    let header = &file[..=MAGIC.len()];
    let payload = Payload { msg: ciphertext, aad: header };
    XChaCha20Poly1305::new(key.into())
        .decrypt(nonce.into(), payload)
        .map_err(|_| DecryptError::Damaged)
}
