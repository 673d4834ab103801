import Data.List (foldl', sort)
import qualified Data.Map.Strict as Map

main :: IO ()
main = print (length (show (product (take 20000 counts))), sum counts)
  where
    keys = [show (i * 7919 `mod` 100003) | i <- [1 .. 900000 :: Int]]
    counts = sort (Map.elems (foldl' (\seen key -> Map.insertWith (+) key (1 :: Integer) seen) Map.empty keys))
