package dev.agentresilience.tool.bytecode;

import dev.agentresilience.tool.bytecode.CallSite.Member;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;
import org.springframework.asm.AnnotationVisitor;
import org.springframework.asm.ClassReader;
import org.springframework.asm.ClassVisitor;
import org.springframework.asm.FieldVisitor;
import org.springframework.asm.MethodVisitor;
import org.springframework.asm.Opcodes;
import org.springframework.asm.SpringAsmInfo;

/** What one class of the application declares. */
final class ClassFile extends ClassVisitor {
  private static final String BEAN = "Lorg/springframework/context/annotation/Bean;";

  final List<String> supertypes = new ArrayList<>();
  final Set<Member> methods = new LinkedHashSet<>();
  final Set<Member> fields = new HashSet<>();
  final Set<Member> bridges = new HashSet<>();

  /** The fields that Spring injects, and the methods whose results it turns into beans. */
  final Set<Member> managed = new HashSet<>();

  private final ClassReader reader;

  ClassFile(ClassReader reader) {
    super(SpringAsmInfo.ASM_VERSION);
    this.reader = reader;
    supertypes.add(reader.getSuperName());
    supertypes.addAll(List.of(reader.getInterfaces()));
    reader.accept(this, ClassReader.SKIP_CODE);
  }

  @Override
  public FieldVisitor visitField(
      int access,
      String name,
      String descriptor,
      @Nullable String generic,
      @Nullable Object value) {
    Member field = new Member(reader.getClassName(), name, descriptor);
    fields.add(field);
    return new FieldVisitor(api) {
      @Override
      public @Nullable AnnotationVisitor visitAnnotation(String annotation, boolean visible) {
        if (ObjectFlowVisitor.INJECTING.contains(annotation)) {
          managed.add(field);
        }
        return null;
      }
    };
  }

  @Override
  public MethodVisitor visitMethod(
      int access, String name, String descriptor, @Nullable String generic, String[] thrown) {
    Member method = new Member(reader.getClassName(), name, descriptor);
    methods.add(method);
    if ((access & Opcodes.ACC_BRIDGE) != 0) {
      bridges.add(method);
    }
    return new MethodVisitor(api) {
      @Override
      public @Nullable AnnotationVisitor visitAnnotation(String annotation, boolean visible) {
        if (annotation.equals(BEAN)) {
          managed.add(method);
        }
        return null;
      }
    };
  }

  /** Shows the code of these methods to the visitors that are made for them and their access. */
  void read(Set<Member> wanted, BiFunction<Member, Integer, MethodVisitor> visitors) {
    reader.accept(
        new ClassVisitor(api) {
          @Override
          public @Nullable MethodVisitor visitMethod(
              int access,
              String name,
              String descriptor,
              @Nullable String generic,
              String[] thrown) {
            Member method = new Member(reader.getClassName(), name, descriptor);
            return wanted.contains(method) ? visitors.apply(method, access) : null;
          }
        },
        0);
  }
}
