# A function may take more than 64 KiB of arguments and captures on the stack, which is more than `ret` can pop.
# llrl only
cat >main.llrl <<'L'
(type-alias Four (: U64 U64 U64 U64))
(type-alias Sixteen (: Four Four Four Four))
(type-alias Words (: Sixteen Sixteen Sixteen Sixteen Sixteen Sixteen Sixteen Sixteen))

(function (words counter) {(-> (Ref U64) Words)}
  (set! counter (+ ~counter 1))
  @let* ([four (: 0 0 0 ~counter)] [all (: four four four four)])
  (: all all all all all all all all))

(function (last value) {(-> Words U64)}
  (with1 (: _ _ _ _ _ _ _ (: _ _ _ (: _ _ _ (let word)))) value word))

($let1 $names
  (v0 v1 v2 v3 v4 v5 v6 v7 v8 v9 v10 v11 v12 v13 v14 v15 v16 v17 v18 v19 v20 v21
    v22 v23 v24 v25 v26 v27 v28 v29 v30 v31 v32 v33 v34 v35 v36 v37 v38 v39 v40
    v41 v42 v43 v44 v45 v46 v47 v48 v49 v50 v51 v52 v53 v54 v55 v56 v57 v58 v59
    v60 v61 v62 v63 v64 v65)
  (function (summer counter) {(-> (Ref U64) (-> U64 U64))}
    @let (($for1 $name $names [$name (words counter)]))
    (lambda (start) (+ start ($for1 $name $names (last $name))))))

(let1 sum (summer (ref 0))
  (println! (sum 0) " " (sum 1000)))
L
seen=$($LLRL main.llrl)
[ "$seen" = "2211 3211" ] || { echo "printed $seen"; exit 1; }
