# The experiments of "The Grammar of Emergent Languages" (van der Wal et al. 2020), as rules over
# egi's small commands. docs/paper.md describes them. Copy this file for a sweep of your own.
#
#   make -f paper/Makefile paper CORPORA=dir       all three experiments, by every method
#   make -f paper/Makefile paper-ccl CORPORA=dir   the main study, with CCL alone
#
# CORPORA holds the paper's files, such as V13L5s0_orig.txt, _eval.txt and _full.txt, and
# V13L5_rand.txt and _shuf.txt. Whichever languages are there are studied.

EGI ?= egi
PYTHON ?= $(dir $(shell command -v $(EGI)))python
OUT ?= out/paper
PARSERS ?= ccl diora
# `paper`, `best` or both.
SEARCHES ?= paper
# For `egi induce`, which needs no parser: `any`, `finite-state`, both or neither.
SHAPES ?= any
# The language that the second experiment draws pools from, their sizes, and a seed for each draw.
POOLED ?= V27L10s0
POOL_SIZES ?= 500 1000 2000 4000 8000
DRAWS ?= 0 1 2

THIS := $(lastword $(MAKEFILE_LIST))
published = $(sort $(patsubst $(CORPORA)/%_$1.txt,%,$(wildcard $(CORPORA)/V*L*_$1.txt)))
override CORPORA := $(abspath $(CORPORA))

EMERGENT := $(call published,orig)
ifeq ($(EMERGENT),)
$(error set CORPORA to the folder of the paper's languages, with files such as V13L5s0_orig.txt \
  and no space in its path)
endif
SIZES := $(sort $(foreach language,$(EMERGENT),$(firstword $(subst s, ,$(language)))))
STRUCTURED := $(SIZES:%=%-structured)
RANDOM := $(addsuffix -random,$(call published,rand))
SHUFFLED := $(addsuffix -shuffled,$(call published,shuf))
POOLS := $(if $(filter $(POOLED),$(EMERGENT)),$(foreach n,$(POOL_SIZES),$(DRAWS:%=pool$n-s%)))
pair = $(if $(filter-out $1,$2),$(firstword $(sort $1 $2))+$(lastword $(sort $1 $2)))
PAIRS := $(sort $(foreach a,$(POOLS),$(foreach b,$(POOLS),$(call pair,$a,$b))))
METHODS := $(foreach search,$(SEARCHES),$(PARSERS:%=$(search)/%)) $(SHAPES:%=induce/%)

LANGUAGES := $(OUT)/languages
# $(call each,FOLDER,NAMES): the result of each name under each method.
each = $(foreach method,$(METHODS),$(patsubst %,$(OUT)/$1/$(method)/%.json,$2))
MAIN := $(call each,results,$(EMERGENT) $(RANDOM) $(SHUFFLED) $(STRUCTURED))
SUITABILITY := $(STRUCTURED:%=$(OUT)/truth/%.json) \
  $(foreach trees,$(PARSERS) $(SHAPES),$(STRUCTURED:%=$(OUT)/brackets/$(trees)/%.json))
CONSISTENCY := $(call each,results,$(POOLS)) $(call each,consistency,$(PAIRS))
MEASURES := gdl total_dl induction_ddl held_out_ddl induction_ddl_to_gdl held_out_ddl_to_gdl \
  held_out_coverage overgeneration preterminals terminals preterminal_groups group_generators \
  terminals_per_preterminal recursive_rules

.PHONY: paper paper-ccl main-study all-experiments always
.SECONDARY:
.SECONDEXPANSION:
.DELETE_ON_ERROR:
.SUFFIXES:
# Make fills the cores with commands, so each command takes one.
export OMP_NUM_THREADS := 1
JOBS = $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc 2>/dev/null || getconf _NPROCESSORS_ONLN))

paper:
	@$(MAKE) --no-print-directory -f $(THIS) $(JOBS) all-experiments
paper-ccl:
	@$(MAKE) --no-print-directory -f $(THIS) $(JOBS) main-study PARSERS=ccl SHAPES=

# Tables and figures ---------------------------------------------------------------------------

main-study: $(MAIN)
	@echo "writing $(OUT)/main-study.md, main-study.csv and figures/"
	@$(EGI) summarize $^ $(MEASURES:%=-m %) --format csv -o $(OUT)/main-study.csv \
	  --plots-out $(OUT)/figures
	@$(PYTHON) $(dir $(THIS))tables.py main-study $(OUT) $^

all-experiments: main-study $(SUITABILITY) $(CONSISTENCY)
	@echo "writing $(OUT)/suitability.md $(if $(POOLS),and consistency.md)"
	@$(PYTHON) $(dir $(THIS))tables.py suitability $(OUT) $(SUITABILITY) \
	  $(call each,results,$(STRUCTURED))
	@$(if $(POOLS),$(PYTHON) $(dir $(THIS))tables.py consistency $(OUT) $(CONSISTENCY))

# Languages: a folder each, with induction.txt and, where they exist, held-out.txt and all.txt ---

# Changes only when other corpora are named, and then everything is made again.
SOURCE := $(OUT)/corpora.txt
$(SOURCE): $(if $(filter-out $(shell cat $(SOURCE) 2>/dev/null),$(CORPORA) $(POOLED)),always)
	@mkdir -p $(@D)
	@echo '$(CORPORA) $(POOLED)' > $@

define copy-distinct
@mkdir -p $(@D)
awk '!seen[$$0]++' $< > $@.part && mv $@.part $@
endef

$(EMERGENT:%=$(LANGUAGES)/%/induction.txt): $(LANGUAGES)/%/induction.txt: $(CORPORA)/%_orig.txt $(SOURCE)
	$(copy-distinct)
$(EMERGENT:%=$(LANGUAGES)/%/held-out.txt): $(LANGUAGES)/%/held-out.txt: $(CORPORA)/%_eval.txt $(SOURCE)
	$(copy-distinct)
$(LANGUAGES)/%-random/induction.txt: $(CORPORA)/%_rand.txt $(SOURCE)
	$(copy-distinct)
$(LANGUAGES)/%-shuffled/induction.txt: $(CORPORA)/%_shuf.txt $(SOURCE)
	$(copy-distinct)

$(LANGUAGES)/V%-structured/all.txt $(LANGUAGES)/V%-structured/true.pcfg:
	@mkdir -p $(@D)
	$(EGI) baseline structured -V $(subst L, -L ,$*) --grammar-out $(@D)/true.pcfg -o $(@D)/all.txt
$(LANGUAGES)/%-structured/induction.txt $(LANGUAGES)/%-structured/held-out.txt: \
  $(LANGUAGES)/%-structured/all.txt
	$(EGI) split $< --fraction 0.8 --cap 2000 --out $(@D)

$(LANGUAGES)/pool%/induction.txt $(LANGUAGES)/pool%/held-out.txt: $(CORPORA)/$(POOLED)_full.txt $(SOURCE)
	$(EGI) split $< --pool $(subst -s, --pool-seed ,$*) --out $(@D)

# A language's other files. The random and shuffled ones have none.
held-out = $(if $(filter $1,$(RANDOM) $(SHUFFLED)),,$(LANGUAGES)/$1/held-out.txt)
whole = $(strip $(if $(filter $1,$(EMERGENT)),$(CORPORA)/$1_full.txt) \
  $(if $(filter $1,$(POOLS)),$(CORPORA)/$(POOLED)_full.txt) \
  $(if $(filter $1,$(STRUCTURED)),$(LANGUAGES)/$1/all.txt))

# Trees, grammars and results, as trees/PARSER/LANGUAGE and grammars/SEARCH/PARSER/LANGUAGE ------

$(OUT)/trees/ccl/%.trees: $(LANGUAGES)/%/induction.txt
	@mkdir -p $(@D)
	$(EGI) parse-ccl $< -o $@

# As in the paper, the embeddings are learnt from every message of the language.
$(OUT)/trees/diora/%.trees: $(LANGUAGES)/%/induction.txt $$(call whole,$$*)
	@mkdir -p $(@D)
	$(EGI) parse-diora $< --embedding-corpus $(lastword $^) -o $@

part = $(word $1,$(subst /, ,$2))
$(OUT)/grammars/%.pcfg: $(OUT)/trees/$$(call part,2,$$*)/$$(*F).trees
	@mkdir -p $(@D)
	$(EGI) label-bmm $< --search $(call part,1,$*) -o $@

# Here the trees come with the grammar: grammars/induce/SHAPE/LANGUAGE and trees/SHAPE/LANGUAGE.
define induce
$$(OUT)/grammars/induce/$1/%.pcfg $$(OUT)/trees/$1/%.trees: $$(LANGUAGES)/%/induction.txt
	@mkdir -p $$(OUT)/grammars/induce/$1 $$(OUT)/trees/$1
	$$(EGI) induce $$< --shape $1 --trees-out $$(OUT)/trees/$1/$$*.trees \
	  -o $$(OUT)/grammars/induce/$1/$$*.pcfg
endef
$(foreach shape,$(SHAPES),$(eval $(call induce,$(shape))))

evaluate = $(EGI) evaluate $< --induction $(LANGUAGES)/$(*F)/induction.txt \
  $(addprefix --held-out ,$(call held-out,$(*F))) $(addprefix --language ,$(call whole,$(*F))) \
  --format json -o $@

$(OUT)/results/%.json: $(OUT)/grammars/%.pcfg $$(call held-out,$$(*F)) $$(call whole,$$(*F))
	@mkdir -p $(@D)
	$(evaluate) --name $*

# Suitability: the structured languages' true grammars, and each parser's brackets against theirs

$(OUT)/truth/%.json: $(LANGUAGES)/%/true.pcfg $(LANGUAGES)/%/induction.txt
	@mkdir -p $(@D)
	$(evaluate) --name truth/$*

$(OUT)/brackets/%.json: $(LANGUAGES)/$$(*F)/true.pcfg $(OUT)/trees/%.trees
	@mkdir -p $(@D)
	$(EGI) parse-pcfg $< $(<D)/induction.txt | \
	  $(EGI) compare - $(word 2,$^) --name $* --format json -o $@

# Consistency: how alike two pools' grammars parse the held-out messages, which all pools share

$(OUT)/parses/%.trees: $(OUT)/grammars/%.pcfg $(LANGUAGES)/$$(*F)/held-out.txt
	@mkdir -p $(@D)
	$(EGI) parse-pcfg $^ -o $@

parses = $(patsubst %,$(OUT)/parses/$(dir $1)%.trees,$(subst +, ,$(notdir $1)))
$(OUT)/consistency/%.json: $$(call parses,$$*)
	@mkdir -p $(@D)
	$(EGI) compare $^ --name $* --format json -o $@
