/* A manifest's last member is "checksum": the digest of every byte before that member's value. */
#ifndef STORAGE_STORE_MANIFEST_SEAL_H
#define STORAGE_STORE_MANIFEST_SEAL_H

#define MANIFEST_SEAL_OPEN ",\n \"checksum\": \""
#define MANIFEST_SEAL_CLOSE "\"\n}\n"

#endif
