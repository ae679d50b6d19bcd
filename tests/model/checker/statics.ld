/* Gathers the variables of the library and the models, so that each execution can start them afresh. */
SECTIONS {
    .model_statics : {
        model_statics_begin = .;
        *libmodel_subject.a:*(.data .data.* .bss .bss.*)
        model_statics_end = .;
    }
} INSERT AFTER .data;
