# Run as `make weights DATA=...` from the project's root. It needs git, and npm and rsvg-convert for the drawings.
# After an interruption the same command skips the finished files, and resumes a training from its checkpoint.
BIN := ../.venv/bin
TRAIN := $(BIN)/wayside train
WEIGHTS := ../src/wayside/models/weights
SOURCES := posts gtsdb czech udacity norway japan india
IMAGES := $(addprefix work/images/,$(SOURCES))
LABELLED := $(addprefix work/labelled/,1 2 3 4 5 6 7)
TEACHER_STEPS := 3400
STUDENT_STEPS := 27000

.PHONY: all
.DELETE_ON_ERROR:

all: $(addprefix work/,$(addsuffix .safetensors,segmenter types namer))
	cp $^ work/segmenter.plda.safetensors $(WEIGHTS)

work/segmenter.safetensors: work/teacher.safetensors
	$(TRAIN) segmenter $(LABELLED) --teacher $< --drawings work/drawings --crops 12000 --steps $(STUDENT_STEPS) --output $@

work/teacher.safetensors: work/labelled.done work/drawings
	$(TRAIN) teacher $(LABELLED) --drawings work/drawings --steps $(TEACHER_STEPS) --output $@

work/types.safetensors: uprights.csv work/images.done
	$(TRAIN) looks $(IMAGES) --uprights uprights.csv --output $@

work/namer.safetensors: work/drawings
	$(TRAIN) namer $(DATA)/signs/crops $(DATA)/signs/train $(DATA)/posts/train --drawings work/drawings --output $@

# Delete work/labelled after changing a table: images that have labels there are skipped.
work/labelled.done: scenery.csv uprights.csv boxes.csv work/images.done
	$(TRAIN) labels $(IMAGES) --scenery scenery.csv --uprights uprights.csv --boxes boxes.csv --output work/labelled
	touch $@

work/images.done: prepare_images.py work/clones/rdd2022 work/clones/udacity work/clones/gtsdb
	$(BIN)/python prepare_images.py work/clones $(DATA) work/images
	touch $@

work/clones/rdd2022: REPOSITORY := amalb1729/clean_dataset 79488b6
work/clones/udacity: REPOSITORY := martabuaf/Object-detection-for-self-driving-cars 93320df
work/clones/gtsdb: REPOSITORY := Tracer1337/praxisprojekt-fom e074269
work/clones/%:
	rm -rf $@.part
	git clone --no-checkout https://github.com/$(word 1,$(REPOSITORY)) $@.part
	git -C $@.part checkout --quiet $(word 2,$(REPOSITORY))
	mv $@.part $@

work/drawings:
	mkdir -p $@.part
	cd work && npm pack mapillary_sprite_source@1.8.0 && tar xzf mapillary_sprite_source-1.8.0.tgz package/package_signs
	for path in work/package/package_signs/*.svg; do \
		rsvg-convert -a -w 128 -h 128 $$path -o $@.part/$$(basename $$path .svg).png || exit; done
	mv $@.part $@
