module Counts = Map.Make (String)

let () =
  let counts = ref Counts.empty in
  for i = 1 to 1_000_000 do
    let key = Printf.sprintf "%x" (i * 7919 mod 100003) in
    let count = try Counts.find key !counts with Not_found -> 0 in
    counts := Counts.add key (count + 1) !counts
  done;
  print_int (Counts.cardinal !counts)
